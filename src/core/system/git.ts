import { codeOf, UserError } from './errors.ts';
import { captureOutput } from './process.ts';
import type { Environment } from './workspace.ts';

export interface GitOptions {
  /** The whole environment, usually `workspace.env`. */
  readonly env?: Environment;
  readonly input?: string;
  readonly signal?: AbortSignal;
}

export interface GitResult {
  readonly exitCode: number | null;
  readonly stdout: Buffer;
  readonly stderr: string;
}

/** Deputy's own calls run none of the repository's hooks, and leave the user's index alone when they only read. */
const QUIETLY = ['--no-optional-locks', '-c', 'core.hooksPath=/dev/null', '-c', 'core.quotePath=false'];

/** Runs git and gives its result, whatever the exit status. */
export async function tryGit(
  gitPath: string,
  cwd: string,
  args: readonly string[],
  { env, input, signal }: GitOptions = {},
): Promise<GitResult> {
  try {
    return await captureOutput({ file: gitPath, args: [...QUIETLY, ...args], cwd, env, input, signal });
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
    throw new UserError(`Could not start "${gitPath}" in ${cwd}. Check that git is installed and the folder exists.`);
  }
}

/** Runs git and gives its output, untrimmed. Throws a UserError with git's own words when it fails. */
export async function runGit(
  gitPath: string,
  cwd: string,
  args: readonly string[],
  options?: GitOptions,
): Promise<string> {
  const result = await tryGit(gitPath, cwd, args, options);
  if (result.exitCode !== 0) throw gitFailure(args, result);
  return result.stdout.toString();
}

export function gitFailure(args: readonly string[], { exitCode, stderr }: GitResult): UserError {
  const command = args.find((word) => /^[a-z][a-z-]*$/.test(word));
  return new UserError(`git ${command} failed: ${stderr.trim() || `exit status ${exitCode}`}`);
}

/** The fields of output that git wrote under `-z`. */
export function fieldsOf(output: string): string[] {
  return output.split('\0').slice(0, -1);
}

const LOCATION = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)$/i;

/** Inside a git hook, variables tie every call to the user's checkout and index, whatever its folder. */
export function unbound(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !LOCATION.test(name)));
}

/** Worktrees by git itself. */
export function plainGit(path: string, env: Environment): Git {
  const worktree = async (repository: string, ...args: string[]): Promise<void> => {
    await runGit(path, repository, ['worktree', ...args], { env: unbound(env) });
  };
  return {
    path,
    addWorktree: (repository, made) =>
      worktree(repository, 'add', '--quiet', '-b', made.branch, made.path, made.commit),
    removeWorktree: (repository, folder) => worktree(repository, 'remove', folder),
  };
}

/** Git as the front end provides it. */
export interface Git {
  /** The git program. */
  readonly path: string;
  addWorktree(repository: string, worktree: { path: string; branch: string; commit: string }): Promise<void>;
  /** Removes a clean worktree. */
  removeWorktree(repository: string, path: string): Promise<void>;
}
