import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { Config } from '../../src/core/config/config.ts';
import { readConfig } from '../../src/core/config/config.ts';
import { locateWorkspace, type Workspace } from '../../src/core/system/workspace.ts';
import type { Overrides } from '../../src/protocol/events.ts';

/** Contents by path. An object is written as JSON. A text that begins with `#!` is made executable. */
export type Files = Readonly<Record<string, string | Uint8Array | object>>;

export interface ProjectOptions {
  /** Makes it a repository, with the files committed on `main`. */
  readonly git?: boolean;
  /** Files in the user's home folder, such as `.claude/agents/mine.md`. */
  readonly home?: Files;
  /** A folder to copy first, such as `EXAMPLE`. */
  readonly from?: string;
  readonly env?: Readonly<Record<string, string>>;
  readonly overrides?: Partial<Overrides>;
}

export interface Project {
  readonly dir: string;
  readonly home: string;
  /** Holds `dir` and `home`, and has room for files outside both. */
  readonly scratch: string;
  /** A clean environment, with none of the developer's keys or configuration. */
  readonly env: Readonly<Record<string, string>>;
  readonly workspace: Workspace;
  /** The configuration as its files are now. */
  readonly config: Config;
  path(file: string): string;
  read(file: string): string;
  /** Paths are relative to `dir`, or absolute. */
  write(files: Files): void;
  write(file: string, content: Files[string]): void;
  /** Runs git in `dir` and gives its trimmed output. */
  git(...args: string[]): string;
}

export const REPOSITORY = resolve(import.meta.dirname, '../..');
export const EXAMPLE = join(REPOSITORY, 'examples/bookshop');

// No automatic gc: it would go on in the background, while the test runs and while its folder is removed.
const GIT_CONFIG = '[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n';
const INHERITED = ['PATH', 'PATHEXT', 'SystemRoot', 'ComSpec', 'ProgramFiles'];
const scratches: string[] = [];

/** A project in a scratch folder, which is removed when the test file has run. */
export function makeProject(files: Files = {}, options: ProjectOptions = {}): Project {
  const scratch = realpathSync.native(mkdtempSync(join(tmpdir(), 'deputy-')));
  scratches.push(scratch);
  const dir = join(scratch, 'project');
  const home = join(scratch, 'home');
  const temp = join(scratch, 'tmp');
  for (const folder of [dir, home, temp]) mkdirSync(folder);
  const env = {
    ...Object.fromEntries(INHERITED.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : []))),
    HOME: home,
    USERPROFILE: home,
    TMPDIR: temp,
    TEMP: temp,
    LANG: 'C.UTF-8',
    GIT_CONFIG_NOSYSTEM: '1',
    ...options.env,
  };
  const git = (...args: string[]): string =>
    execFileSync('git', args, { cwd: dir, env, encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 28 }).trim();

  if (options.from) cpSync(options.from, dir, { recursive: true });
  writeFiles(dir, files);
  writeFiles(home, { '.gitconfig': GIT_CONFIG, ...options.home });
  if (options.git) {
    git('init', '--quiet');
    git('add', '--all');
    git('commit', '--quiet', '--allow-empty', '--message', 'Start');
  }
  const workspace = { ...locateWorkspace([dir], env, options.overrides), managedDir: join(scratch, 'managed') };
  return {
    dir,
    home,
    scratch,
    env,
    workspace,
    get config() {
      return readConfig(workspace);
    },
    path: (file) => resolve(dir, file),
    read: (file) => readFileSync(resolve(dir, file), 'utf8'),
    write: (what: Files | string, content: Files[string] = '') =>
      writeFiles(dir, typeof what === 'string' ? { [what]: content } : what),
    git,
  };
}

export function removeProjects(): void {
  for (const scratch of scratches.splice(0)) rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}

function writeFiles(folder: string, files: Files): void {
  for (const [file, content] of Object.entries(files)) {
    const path = resolve(folder, file);
    const data =
      typeof content === 'string' || content instanceof Uint8Array ? content : JSON.stringify(content, null, 2);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, data, { mode: typeof data === 'string' && data.startsWith('#!') ? 0o755 : 0o644 });
  }
}

/** The text of an agent file. Each field is written as JSON, which is also YAML. */
export function agentFile(name: string, fields: object = {}, prompt = `You are ${name}.`): string {
  const lines = Object.entries({ name, description: `Does the work of ${name}.`, ...fields }).map(
    ([key, value]) => `${key}: ${JSON.stringify(value)}`,
  );
  return `---\n${lines.join('\n')}\n---\n${prompt}\n`;
}
