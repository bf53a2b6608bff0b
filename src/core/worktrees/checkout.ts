import { fieldsOf, type Git, type GitOptions, type GitResult, gitAt, gitFailure, unbound } from '../system/git.ts';
import type { Environment, Workspace } from '../system/workspace.ts';
import type { WorktreeRecord } from './records.ts';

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
  bytes(args: readonly string[], input?: string): Promise<Buffer>;
  attempt(args: readonly string[], input?: string): Promise<GitResult>;
  /** The commit that a name stands for, if any. */
  resolve(name: string): Promise<string | undefined>;
  at(dir: string): Checkout;
  withIndex(file: string): Checkout;
}

export const DEPUTY_EMAIL = 'deputy@localhost';

const IDENTITY = {
  GIT_AUTHOR_NAME: 'Deputy',
  GIT_AUTHOR_EMAIL: DEPUTY_EMAIL,
  GIT_COMMITTER_NAME: 'Deputy',
  GIT_COMMITTER_EMAIL: DEPUTY_EMAIL,
};

/** Settings that would make git refuse a file, pass over one, or write beside the user's index. */
const SETTINGS = ['core.safecrlf', 'core.splitIndex', 'core.ignoreStat', 'merge.directoryRenames'];
const PLAINLY = SETTINGS.flatMap((name) => ['-c', `${name}=false`]);

export function checkoutAt({ workspace, git }: Site, dir: string): Checkout {
  return bind(git.path, dir, { ...workspace, env: { ...unbound(workspace.env), ...IDENTITY } });
}

/** The user's checkout. Its filters are on or off as when the worktree was made, or unchanged files would differ. */
export function repositoryOf({ workspace, git }: Site, { repository, untrusted }: WorktreeRecord): Checkout {
  return checkoutAt({ git, workspace: { ...workspace, trustedFolders: untrusted ? [] : [repository] } }, repository);
}

function bind(
  program: string,
  dir: string,
  options: GitOptions,
  git = gitAt(program, dir, options),
  variables: Environment = {},
): Checkout {
  const attempt: Checkout['attempt'] = (args, input) => git([...PLAINLY, ...args], input, variables);
  const bytes: Checkout['bytes'] = async (args, input) => {
    const result = await attempt(args, input);
    if (result.exitCode !== 0) throw gitFailure(args, result);
    return result.stdout;
  };
  return {
    dir,
    run: async (args, input) => (await bytes(args, input)).toString().replace(/\n$/, ''),
    list: async (args, input) => fieldsOf((await bytes(args, input)).toString()),
    bytes,
    attempt,
    async resolve(name) {
      const { stdout } = await attempt(['rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`]);
      return stdout.toString().trim() || undefined;
    },
    at: (other) => bind(program, other, options),
    withIndex: (file) => bind(program, dir, options, git, { GIT_INDEX_FILE: file }),
  };
}

/** Input for a command under `-z`. */
export function asFields(fields: readonly string[]): string {
  return fields.map((field) => `${field}\0`).join('');
}
