// A run's sandbox: it turns the run's permissions into a policy for each command, and tells the model what was blocked.
import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, lstatSync, mkdirSync, readdirSync, renameSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { headline } from '../../protocol/format.ts';
import type { RunContext } from '../context/run-context.ts';
import { credentialPaths, withoutSecrets } from '../permissions/sandbox/credentials.ts';
import { networkOf, type SandboxedPolicy } from '../permissions/sandbox/decide.ts';
import { furtherWritable, type Survey, survey } from '../permissions/sandbox/survey.ts';
import { attempt } from '../system/errors.ts';
import { inWorktree, isInAny, isInside, resolveLinks, shownPath } from '../system/paths.ts';
import type { CommandRequest } from '../system/process.ts';
import { Sandbox, type SandboxPolicy, type SandboxResult } from '../system/sandbox.ts';
import type { CommandResult } from '../tools/tool.ts';
import { type Checkout, checkoutAt } from '../worktrees/checkout.ts';
import { cachesIn, programsIn } from '../worktrees/dependencies.ts';
import { conversationWorktrees, policyOf } from './policy.ts';
import guidance from './sandbox.md';
import { dependenciesOf, ownPackages, withDependencies } from './worktree-commands.ts';

interface Terms {
  /** The hosts that this command was allowed. */
  readonly hosts?: readonly string[];
  /** `checked` means that permissions know every file that it touches, and `approved` that a rule or the user agreed. */
  readonly trust?: 'none' | 'checked' | 'approved';
}

/** What programs print when a file or the network is closed to them. */
const DENIAL =
  /Read-only file system|Permission denied|Operation not permitted|resource busy|Network is unreachable|in name resolution|Connection refused|\bE(ROFS|ACCES|PERM|BUSY|NETUNREACH|AI_AGAIN|CONNREFUSED)\b/i;
const MAX_NAMED = 10;

export class RunSandbox {
  readonly #sandbox: Sandbox;
  readonly #running = new Set<Promise<unknown>>();
  readonly #gitFolders = new Map<string, Promise<string[]>>();

  private constructor(sandbox: Sandbox) {
    this.#sandbox = sandbox;
  }

  /** Throws a UserError that says why there is no sandbox. It closes with the run. */
  static async open(context: RunContext): Promise<RunSandbox> {
    const { options } = networkOf(sandboxedPolicyOf(context), []);
    const sandbox = new RunSandbox(await Sandbox.open(context.workspace.env, options));
    context.onEnd(() => sandbox.#close());
    // A project that is too large to survey fails here, and not at each command.
    const policy = sandboxedPolicyOf(context);
    await (context.checkingOut ? survey(policy, [], policy.folders.slice(1)) : sandbox.#confine(context, '', {}));
    return sandbox;
  }

  /** What the model is told at the start. */
  describe(context: RunContext): string {
    const { mayLeave } = context.config().settings().sandbox;
    return `${guidance.trim()}${mayLeave ? ' If the sandbox blocks what the task needs, set dangerouslyDisableSandbox.' : ''}`;
  }

  run(context: RunContext, request: CommandRequest, terms: Terms = {}): Promise<CommandResult> {
    const result = this.#run(context, request, terms).finally(() => this.#running.delete(result));
    this.#running.add(result);
    return result;
  }

  async #run(context: RunContext, request: CommandRequest, terms: Terms): Promise<CommandResult> {
    // A command that asks for a host is likely to install packages.
    if (terms.hosts?.length) await ownPackages(context);
    const { policy, found, surveyAgain } = await this.#confine(context, request.command, terms);
    const { env, ...rest } = await withDependencies(context, request);
    const own = { ...withoutSecrets(env, context.workspace.env), ...toolVariables(this.#sandbox.temp) };
    const running = this.#sandbox.run({ ...rest, env: own }, policy);
    await running.catch(() => undefined);
    const moved = context.worktree && terms.trust !== 'checked' ? moveAside(context, found, await surveyAgain()) : [];
    const result = await running;
    return { ...result, remarks: [...blocks(context, result, found), ...moved] };
  }

  /** The worktree is committed after this, so what stopped jobs have left must be moved aside by then. */
  async #close(): Promise<void> {
    await Promise.allSettled(this.#running);
    await this.#sandbox.close();
  }

  async #confine(
    context: RunContext,
    command: string,
    { hosts = [], trust = 'none' }: Terms,
  ): Promise<{ policy: SandboxPolicy; found: Survey; surveyAgain: () => Promise<Survey> }> {
    const policy = sandboxedPolicyOf(context);
    const { mirror, workspace, memoryDir } = policy;
    const top = mirror?.worktree ?? policy.cwd;
    const own = mirror ? [top] : policy.folders;
    const dependencies = await dependenciesOf(context);
    const inTop = (paths: readonly string[]): string[] => paths.map((path) => join(top, path));
    // Each folder that is shown must be surveyed, so another run's worktree is shown only to a command that names it.
    const unnamed = conversationWorktrees(context).filter((path) => !command.includes(basename(path)));
    const shown = [
      ...policy.folders,
      ...policy.readable().filter((path) => !unnamed.includes(path)),
      ...dependencies.map((path) => resolveLinks(join(mirror?.checkout ?? top, path))),
      ...(memoryDir ? [memoryDir] : []),
    ];
    // Only what exists can be locked, and a hook would prefer a script here to the one in the checkout.
    if (mirror) attempt(() => mkdirSync(join(policy.cwd, '.claude')));
    const found = await survey(policy, own, shown);
    const git = checkoutAt({ workspace, git: await context.host.git() }, top);
    const gitFolders = await this.#gitFoldersOf(git, mirror?.checkout);

    // Git could print a hidden file that is committed. It fails on one that is masked, so a checked command sees it.
    const committed = await committedOf(git, found.hidden);
    const history =
      committed.length > 0 ? gitFolders.flatMap((folder) => below(folder, 'objects', 'modules', 'lfs')) : [];
    const unmasked = trust === 'checked' ? committed : [];
    // In the user's own checkout, an approved command may commit.
    const openGit = !mirror && trust === 'approved' ? gitFolders : [];
    const closed = [...credentialPaths(workspace), ...(mirror ? [mirror.checkout] : [])];
    return {
      found,
      surveyAgain: () => survey(policy, own, []),
      policy: {
        ...networkOf(policy, hosts),
        writable: [
          ...found.writable,
          ...furtherWritable(policy),
          ...inTop(cachesIn(dependencies)).filter((path) => resolveLinks(path) === path),
          ...openGit,
          ...(memoryDir && trust === 'checked' ? [memoryDir] : []),
        ],
        readOnly: [
          ...found.readOnly.filter((path) => !openGit.includes(path)),
          ...unmasked,
          ...openGit.flatMap((folder) => below(folder, 'config', 'hooks')),
          // These are on the PATH of approved commands too.
          ...inTop(programsIn(dependencies)).filter(existsSync),
          ...(mirror ? [] : absentConfiguration(top, trust)),
        ],
        hidden: [
          ...(found.writable.includes(top) ? closed : closed.flatMap((folder) => around(top, folder))),
          ...found.hidden.filter((path) => !unmasked.includes(path)),
          ...(trust === 'none' ? history : []),
        ],
        visible: [
          ...[top, ...shown, ...gitFolders].filter((path) => !isInAny(found.hidden, path)),
          ...below(workspace.claudeHome, 'plugins'),
          ...policy.sandbox.allowRead.map((path) => inWorktree(path, mirror)),
        ],
      },
    };
  }

  /** Where git keeps the data of a folder, and of the checkout that it was copied from. */
  #gitFoldersOf(git: Checkout, checkout = git.dir): Promise<string[]> {
    const find = async (dir: string): Promise<string[]> => {
      const { exitCode, stdout } = await git.at(dir).attempt(['rev-parse', '--git-common-dir']);
      return exitCode === 0 ? [resolveLinks(resolve(dir, stdout.toString().trim()))] : [];
    };
    const folders =
      this.#gitFolders.get(git.dir) ??
      Promise.all([git.dir, checkout].map(find)).then((all) => [...new Set(all.flat())]);
    this.#gitFolders.set(git.dir, folders);
    return folders;
  }
}

function sandboxedPolicyOf(context: RunContext): SandboxedPolicy {
  return { ...policyOf(context), sandbox: context.config().settings().sandbox };
}

/** The names in a folder that exist. */
function below(folder: string, ...names: string[]): string[] {
  return names.map((name) => join(folder, name)).filter(existsSync);
}

/** All of a folder but one path below it. Inside a hidden folder, the library cannot make a part of `path` writable. */
function around(path: string, folder: string): string[] {
  const real = resolveLinks(folder);
  if (real === path) return [];
  return isInside(real, path) ? readdirSync(real).flatMap((name) => around(path, join(real, name))) : [folder];
}

/** The paths that git tracks, or that hold files which it tracks. */
async function committedOf(git: Checkout, paths: readonly string[]): Promise<string[]> {
  const inside = paths.filter((path) => isInside(git.dir, path));
  if (inside.length === 0) return [];
  const names = inside.map((path) => `:(literal)${relative(git.dir, path)}`);
  const { stdout } = await git.attempt(['ls-files', '-z', '--', ...names]);
  const tracked = stdout.toString().split('\0').slice(0, -1);
  return inside.filter((path) => tracked.some((file) => isInside(path, join(git.dir, file))));
}

/**
 * Keeps a program from making the files that Deputy and the editor would run code from. The library puts a placeholder
 * there while the command runs: an empty folder, which git does not show, or an empty file, on which `git add` fails.
 */
function absentConfiguration(top: string, trust: Terms['trust']): string[] {
  const paths = ['.claude/settings.json', '.vscode/tasks.json', ...(trust === 'none' ? ['.mcp.json'] : [])];
  return paths.map((path) => join(top, path));
}

/** The usual places of these caches are read-only, and the tools fail without them. Checks for updates would be blocked. */
function toolVariables(temp: string): Record<string, string> {
  const names = ['npm_config_cache', 'PIP_CACHE_DIR', 'UV_CACHE_DIR', 'GOCACHE'];
  const caches = Object.fromEntries(names.map((name) => [name, join(temp, 'cache', name)]));
  return { ...caches, npm_config_update_notifier: 'false', PIP_DISABLE_PIP_VERSION_CHECK: '1', UV_NO_SYNC: '1' };
}

/** The sandbox can lock only what exists, so a protected or denied path that a command made is taken out afterwards. */
function moveAside({ worktree, outputDir, cwd }: RunContext, before: Survey, after: Survey): string[] {
  const top = resolveLinks(worktree?.path ?? cwd);
  const made = [...after.locked].filter(([path, target]) => isInside(top, path) && before.locked.get(path) !== target);
  const aside = join(outputDir, `moved-${randomBytes(4).toString('hex')}`);
  const moved: string[] = [];
  for (const [path] of made) {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats || resolveLinks(dirname(path)) !== dirname(path)) continue;
    // The command may have taken away the right to move it.
    for (const folder of [dirname(path), ...(stats.isDirectory() ? [path] : [])]) {
      chmodSync(folder, lstatSync(folder).mode | 0o700);
    }
    mkdirSync(aside, { recursive: true, mode: 0o700 });
    renameSync(path, join(aside, `${moved.length + 1}-${basename(path)}`));
    moved.push(path);
  }
  return moved.length > 0 ? [`Protected or denied, and so moved to ${aside}: ${listed(moved, cwd)}`] : [];
}

/** What the sandbox refused a command, and what the model can do about it. */
function blocks(
  context: RunContext,
  { exitCode, stdout, stderr, blockedHosts }: SandboxResult,
  found: Survey,
): string[] {
  if (blockedHosts.length > 0) {
    const hosts = blockedHosts.slice(0, MAX_NAMED).join(', ');
    return [`The sandbox blocked ${hosts}. If the task needs that, run the command again with it in allowed_domains.`];
  }
  const denial = `${stdout}\n${stderr}`.split('\n').find((line) => DENIAL.test(line));
  const hidden = found.hidden.filter((path) => isInside(resolveLinks(context.cwd), path));
  const facts = [
    denial && `The sandbox may have caused this: ${headline(denial, 200)}`,
    exitCode !== 0 &&
      hidden.length > 0 &&
      `The sandbox hides ${listed(hidden, context.cwd)}. Run git in a call of its own.`,
  ].filter((fact) => typeof fact === 'string');
  const { mayLeave } = context.config().settings().sandbox;
  const remedy = 'If the task needs that, run the command again with dangerouslyDisableSandbox, which needs approval.';
  return facts.length > 0 && mayLeave ? [...facts, remedy] : facts;
}

function listed(paths: readonly string[], cwd: string): string {
  const names = paths.slice(0, MAX_NAMED).map((path) => shownPath(resolveLinks(cwd), path));
  return names.join(', ') + (paths.length > MAX_NAMED ? ` and ${paths.length - MAX_NAMED} more` : '');
}
