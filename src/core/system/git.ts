import { codeOf, UserError } from './errors.ts';
import { type ProgramSetting, type Query, untrustedPrograms, withoutPrograms } from './git-programs.ts';
import { captureOutput, type HelperRequest } from './process.ts';
import { once } from './values.ts';
import type { Environment, Workspace } from './workspace.ts';

/** A `Workspace` will do. Without `trustedFolders`, git runs no program that a repository's configuration names. */
export type GitOptions = Pick<Workspace, 'env' | 'trustedFolders'> &
  Pick<HelperRequest, 'input' | 'signal' | 'timeoutMs'>;

export interface GitResult {
  readonly exitCode: number | null;
  readonly stdout: Buffer;
  readonly stderr: string;
}

/** Runs git in one folder. `variables` are added to its environment. */
export type GitRunner = (args: readonly string[], input?: string, variables?: Environment) => Promise<GitResult>;

/** Deputy's own calls leave the user's index alone when they only read, and need no file watcher. */
const QUIETLY = ['--no-optional-locks', '-c', 'core.fsmonitor=false', '-c', 'core.quotePath=false'];
const NO_HOOKS = ['-c', 'core.hooksPath=/dev/null'];
const ENTERS_SUBMODULES = /^(add|status|diff|grep|log|show|stash)$/;

/** Git for a series of calls. It runs no hook, and looks up the repository's untrusted programs once. */
export function gitAt(gitPath: string, cwd: string, options: GitOptions): GitRunner {
  const query = queryOf(gitPath, cwd, options);
  const environment = (deep: boolean): (() => Promise<Environment>) =>
    once(async () => withoutPrograms(options.env, await untrustedPrograms(query, cwd, options, { deep })));
  const [shallow, deep] = [environment(false), environment(true)];
  return async (args, input, variables) => {
    const isDeep = ENTERS_SUBMODULES.test(subcommandOf(args)) && !args.includes('--ignore-submodules');
    const env = await (isDeep ? deep() : shallow());
    return startGit(gitPath, cwd, [...NO_HOOKS, ...args], { ...options, env: { ...env, ...variables }, input });
  };
}

/** What a git command that only reads could run in a folder, if Deputy did not start it. */
export function programsAt(gitPath: string, cwd: string, options: GitOptions): Promise<ProgramSetting[]> {
  return untrustedPrograms(queryOf(gitPath, cwd, options), cwd, options, { deep: true, hooks: true });
}

function queryOf(gitPath: string, cwd: string, { env, signal }: GitOptions): Query {
  // Listing a sparse index reads trees, which a partial clone might fetch.
  const offline = { ...env, GIT_ALLOW_PROTOCOL: 'none' };
  return async (dir, args) =>
    (await startGit(gitPath, dir, args, { env: dir === cwd ? offline : unbound(offline), signal })).stdout.toString();
}

async function startGit(file: string, cwd: string, args: readonly string[], options: GitOptions): Promise<GitResult> {
  const { env, input, signal, timeoutMs } = options;
  try {
    return await captureOutput({ file, args: [...QUIETLY, ...args], cwd, env, input, signal, timeoutMs });
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
    throw new UserError(`Could not start "${file}" in ${cwd}. Check that git is installed and the folder exists.`);
  }
}

/** Runs git once and gives its result, whatever the exit status. */
export function tryGit(gitPath: string, cwd: string, args: readonly string[], options: GitOptions): Promise<GitResult> {
  return gitAt(gitPath, cwd, options)(args, options.input);
}

/** Runs git and gives its output, untrimmed. Throws a UserError with git's own words when it fails. */
export async function runGit(
  gitPath: string,
  cwd: string,
  args: readonly string[],
  options: GitOptions,
): Promise<string> {
  const result = await tryGit(gitPath, cwd, args, options);
  if (result.exitCode !== 0) throw gitFailure(args, result);
  return result.stdout.toString();
}

export function gitFailure(args: readonly string[], { exitCode, stderr }: GitResult): UserError {
  return new UserError(`git ${subcommandOf(args)} failed: ${stderr.trim() || `exit status ${exitCode}`}`);
}

function subcommandOf(args: readonly string[]): string {
  return args.find((word) => /^[a-z][a-z-]*$/.test(word)) ?? '';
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

/** Git as the front end provides it. */
export interface Git {
  /** The git program. */
  readonly path: string;
  /** The editor makes and removes worktrees through its git extension. Both give false where that cannot. */
  addWorktree?(repository: string, worktree: { path: string; branch: string; commit: string }): Promise<boolean>;
  removeWorktree?(repository: string, path: string): Promise<boolean>;
}
