import type { Git } from '../system/git.ts';
import { fieldsOf, type GitResult, gitFailure, runGit, tryGit, unbound } from '../system/git.ts';
import type { Environment, Workspace } from '../system/workspace.ts';

/** Where worktrees are worked on: the user's workspace, and the front end's git. */
export interface Site {
  readonly workspace: Workspace;
  readonly git: Git;
}

/** Git, bound to one folder. */
export interface Checkout {
  readonly dir: string;
  /** Gives the output without its last line break. */
  run(args: readonly string[], input?: string): Promise<string>;
  /** For commands under `-z`. */
  list(args: readonly string[], input?: string): Promise<string[]>;
  bytes(args: readonly string[]): Promise<Buffer>;
  attempt(args: readonly string[]): Promise<GitResult>;
  /** The commit that a name stands for, if any. */
  resolve(name: string): Promise<string | undefined>;
  at(dir: string): Checkout;
  withIndex(file: string): Checkout;
}

const IDENTITY = {
  GIT_AUTHOR_NAME: 'Deputy',
  GIT_AUTHOR_EMAIL: 'deputy@localhost',
  GIT_COMMITTER_NAME: 'Deputy',
  GIT_COMMITTER_EMAIL: 'deputy@localhost',
};

/** Settings that would make git refuse a file, trust a stale cache, or write beside the user's index. */
const SETTINGS = ['core.safecrlf', 'core.fsmonitor', 'core.splitIndex', 'core.ignoreStat', 'merge.directoryRenames'];
const PLAINLY = SETTINGS.flatMap((name) => ['-c', `${name}=false`]);

export function checkoutAt({ workspace, git }: Site, dir: string): Checkout {
  return bind(git.path, dir, { ...unbound(workspace.env), ...IDENTITY });
}

function bind(program: string, dir: string, env: Environment): Checkout {
  const output = (args: readonly string[], input?: string): Promise<string> =>
    runGit(program, dir, [...PLAINLY, ...args], { env, input });
  const attempt: Checkout['attempt'] = (args) => tryGit(program, dir, [...PLAINLY, ...args], { env });
  return {
    dir,
    run: async (args, input) => (await output(args, input)).replace(/\n$/, ''),
    list: async (args, input) => fieldsOf(await output(args, input)),
    async bytes(args) {
      const result = await attempt(args);
      if (result.exitCode !== 0) throw gitFailure(args, result);
      return result.stdout;
    },
    attempt,
    async resolve(name) {
      const { stdout } = await attempt(['rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`]);
      return stdout.toString().trim() || undefined;
    },
    at: (other) => bind(program, other, env),
    withIndex: (file) => bind(program, dir, { ...env, GIT_INDEX_FILE: file }),
  };
}

/** Input for a command under `-z`. */
export function asFields(fields: readonly string[]): string {
  return fields.map((field) => `${field}\0`).join('');
}
