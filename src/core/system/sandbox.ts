// Runs commands in the system's sandbox: bubblewrap on Linux, Seatbelt on macOS. Load it with import().
import { randomBytes } from 'node:crypto';
import { existsSync, mkdtempSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, extname, isAbsolute, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, UserError } from './errors.ts';
import { type CommandRequest, findBash, type ProcessResult, runProcess, startProcess } from './process.ts';
import type { Environment } from './workspace.ts';

/** What one command may do. It can read all that is not hidden, and has no network. Paths are absolute. */
export interface SandboxPolicy {
  /** Beside the sandbox's temporary folder. */
  readonly writable: readonly string[];
  /** Exceptions inside `writable`. */
  readonly readOnly?: readonly string[];
  readonly hidden?: readonly string[];
  /** Exceptions inside `hidden`. What is writable needs none. */
  readonly visible?: readonly string[];
  /** Such as `example.com`, `*.example.com` or `example.com:443`. */
  readonly hosts?: readonly string[];
  readonly options?: SandboxOptions;
}

/** The library's settings that cannot differ from one command to the next. */
export interface SandboxOptions {
  readonly deniedDomains?: string[];
  readonly allowUnixSockets?: string[];
  readonly allowAllUnixSockets?: boolean;
  readonly allowLocalBinding?: boolean;
  readonly enableWeakerNestedSandbox?: boolean;
}

export interface SandboxResult extends ProcessResult {
  /** The addresses that the command was refused, as `host:port`. */
  readonly blockedHosts: readonly string[];
}

export interface HostMethods {
  start(input: { options: SandboxOptions; bwrapPath?: string; socatPath?: string }): Promise<void>;
  /** Gives the command line that runs a command in the sandbox. */
  wrap(input: { commandId: string; command: string; shell: string; policy: SandboxPolicy }): Promise<string>;
  /** Cleans up after a command, and gives the addresses that it was refused. */
  finish(input: { commandId: string }): Promise<string[]>;
}

export interface HostRequest {
  readonly id: number;
  readonly method: keyof HostMethods;
  readonly input: unknown;
}

export interface HostReply {
  readonly id: number;
  readonly result?: unknown;
  readonly error?: string;
}

const START_TIMEOUT_MS = 60_000;
const STOP_TIMEOUT_MS = 3000;
/** The library leaves these writable for Claude Code. */
const FOREIGN_TEMP = ['/tmp/claude', '/private/tmp/claude'];

/** A temporary folder, and the use of the sandbox until `close`. */
export class Sandbox {
  /** The `TMPDIR` of its commands. */
  readonly temp = scratchFolder();
  readonly #env: Environment;
  readonly #hosts = new Set<SandboxHost>();

  private constructor(env: Environment) {
    this.#env = env;
  }

  /** Proves that commands are confined here. If not, it throws a UserError that says how to get a sandbox. */
  static async open(env: Environment, options: SandboxOptions = {}): Promise<Sandbox> {
    const sandbox = new Sandbox(env);
    try {
      await sandbox.#host(options);
      return sandbox;
    } catch (error) {
      await sandbox.close();
      throw error;
    }
  }

  async run(request: CommandRequest, policy: SandboxPolicy): Promise<SandboxResult> {
    const host = await this.#host(policy.options ?? {});
    return host.run(request, policy, this.temp);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#hosts].map((host) => host.release(this)));
    await removeFolder(this.temp);
  }

  async #host(options: SandboxOptions): Promise<SandboxHost> {
    const host = SandboxHost.acquire(this, this.#env, options);
    this.#hosts.add(host);
    await host.ready;
    return host;
  }
}

/** The process of `sandbox-host.ts`. Sandboxes with the same options share one, which ends with the last of them. */
class SandboxHost {
  static readonly #running = new Map<string, SandboxHost>();
  readonly ready: Promise<void>;
  readonly #key: string;
  readonly #users = new Set<Sandbox>();
  readonly #folder: string;
  readonly #shell: string;
  readonly #process: ReturnType<typeof startProcess>;
  /** Resolves with the process's last words. */
  readonly #ended: Promise<string>;
  readonly #waiting = new Map<number, (reply: HostReply) => void>();
  #lastId = 0;

  static acquire(user: Sandbox, env: Environment, options: SandboxOptions): SandboxHost {
    const key = JSON.stringify([env.PATH, options]);
    const host = SandboxHost.#running.get(key) ?? new SandboxHost(key, env, options);
    SandboxHost.#running.set(key, host);
    host.#users.add(user);
    return host;
  }

  private constructor(key: string, env: Environment, options: SandboxOptions) {
    const programs = findPrograms(env);
    this.#key = key;
    this.#shell = findBash(env);
    this.#folder = scratchFolder();
    const own = { HOME: this.#folder, TMPDIR: this.#folder, NODE_OPTIONS: undefined, ELECTRON_RUN_AS_NODE: '1' };
    const script = join(import.meta.dirname, `sandbox-host${extname(import.meta.filename)}`);
    const program = { file: process.execPath, args: [script], cwd: this.#folder, env: { ...env, ...own } };
    this.#process = startProcess(program, true);
    this.#ended = this.#listen();
    this.ready = this.#call('start', { options, ...programs })
      .then(() => this.#prove(env))
      .catch((error: unknown) => {
        this.#retire();
        throw new UserError(`The sandbox does not work here: ${messageOf(error).trim()}${adviceOn(messageOf(error))}`);
      });
  }

  async run(request: CommandRequest, policy: SandboxPolicy, temp: string): Promise<SandboxResult> {
    const { command, ...rest } = request;
    // The proxy knows a command's hosts by this id, so no other command may be able to guess it.
    const commandId = randomBytes(18).toString('base64url');
    const wrapped = await this.#call('wrap', {
      commandId,
      // The library sets a TMPDIR of its own.
      command: `export TMPDIR="$TMP"; ${command}`,
      shell: this.#shell,
      policy: {
        ...policy,
        writable: [...policy.writable, temp],
        readOnly: [...(policy.readOnly ?? []), ...FOREIGN_TEMP.filter(existsSync)],
      },
    });
    const finish = (): Promise<string[]> => this.#call('finish', { commandId }).catch(() => []);
    const env = { ...request.env, TMP: temp, TEMP: temp };
    try {
      const result = await runProcess({ ...rest, env, file: this.#shell, args: ['--norc', '-c', wrapped] });
      return { ...result, blockedHosts: await finish() };
    } catch (error) {
      await finish();
      throw error;
    }
  }

  async release(user: Sandbox): Promise<void> {
    if (!this.#users.delete(user) || this.#users.size > 0) return;
    this.#retire();
    // At the end of its input it closes its proxy, and removes what it put into the user's folders as placeholders.
    this.#process.child.stdin?.end();
    await Promise.race([this.#ended, sleep(STOP_TIMEOUT_MS, undefined, { ref: false })]);
    await this.#process.stop();
    await removeFolder(this.#folder);
  }

  /** The next command starts another process. */
  #retire(): void {
    if (SandboxHost.#running.get(this.#key) === this) SandboxHost.#running.delete(this.#key);
  }

  #listen(): Promise<string> {
    const { child } = this.#process;
    let errors = '';
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      errors = (errors + text).slice(-1000);
    });
    if (child.stdout) {
      createInterface({ input: child.stdout }).on('line', (line) => {
        const reply: HostReply = JSON.parse(line);
        this.#waiting.get(reply.id)?.(reply);
      });
    }
    return new Promise<string>((resolve) => {
      child.once('error', (error) => resolve(error.message)).once('exit', () => resolve(errors));
    }).finally(() => this.#retire());
  }

  async #call<Method extends keyof HostMethods>(
    method: Method,
    input: Parameters<HostMethods[Method]>[0],
  ): Promise<Awaited<ReturnType<HostMethods[Method]>>> {
    const id = ++this.#lastId;
    const replied = new Promise<HostReply>((resolve) => this.#waiting.set(id, resolve));
    const ended = this.#ended.then((errors): HostReply => ({ id, error: `The sandbox's process ended. ${errors}` }));
    this.#process.child.stdin?.write(`${JSON.stringify({ id, method, input } satisfies HostRequest)}\n`);
    const { result, error } = await Promise.race([replied, ended]);
    this.#waiting.delete(id);
    if (error !== undefined) throw new UserError(error);
    return result as Awaited<ReturnType<HostMethods[Method]>>;
  }

  /** Having the programs is not enough, since a kernel or a container may forbid what they need. */
  async #prove(env: Environment): Promise<void> {
    const command = ': > "$TMPDIR/inside" && ! { : > outside; } 2> /dev/null';
    const limits = { timeoutMs: START_TIMEOUT_MS, signal: new AbortController().signal };
    const temp = mkdtempSync(join(this.#folder, 'trial-'));
    const { exitCode, stderr } = await this.run({ command, cwd: this.#folder, env, ...limits }, { writable: [] }, temp);
    if (exitCode !== 0) throw new Error(stderr || 'a trial command was not confined.');
  }
}

function findPrograms(env: Environment): { bwrapPath?: string; socatPath?: string } {
  if (process.platform === 'darwin') return {};
  if (process.platform !== 'linux') throw new UserError('The sandbox needs Linux or macOS. On Windows, use WSL 2.');
  const folders = (env.PATH ?? '').split(delimiter).filter(isAbsolute);
  const [bwrapPath, socatPath] = ['bwrap', 'socat'].map((name) =>
    folders.map((folder) => join(folder, name)).find(existsSync),
  );
  if (bwrapPath && socatPath) return { bwrapPath, socatPath };
  throw new UserError('The sandbox needs bubblewrap and socat. Install them, as with: apt install bubblewrap socat');
}

function adviceOn(failure: string): string {
  if (/mount proc/i.test(failure)) return '\nIn a container, set sandbox.enableWeakerNestedSandbox to true.';
  if (!/namespace|uid.map|RTM_NEWADDR|setgroups/i.test(failure)) return '';
  return '\nIt needs user namespaces. On Ubuntu 24.04 and later, give bwrap an AppArmor profile that grants userns.';
}

function scratchFolder(): string {
  return realpathSync.native(mkdtempSync(join(tmpdir(), 'deputy-')));
}

/** A command may have left folders that cannot be removed. They are in the system's temporary folder, so they may stay. */
function removeFolder(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true }).catch(() => undefined);
}
