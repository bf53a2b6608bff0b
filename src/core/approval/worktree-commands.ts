// What a command in a worktree needs of the dependencies that came from the user's checkout.
import type { RunContext } from '../context/run-context.ts';
import { mirrorOf } from '../context/run-context.ts';
import { type CommandRequest, type ProcessResult, type ProcessScope, runProcess } from '../system/process.ts';
import { checkoutAt } from '../worktrees/checkout.ts';
import { activated, copyLinkedPackages, findDependencies } from '../worktrees/dependencies.ts';

const dependencies = new WeakMap<ProcessScope, Promise<string[]>>();
/** Runs that share a worktree take turns to copy its packages. */
const copying = new Map<string, Promise<void>>();

/** The folders of dependencies, relative to the top of the checkout. They are looked for once a run. */
export async function dependenciesOf(context: RunContext): Promise<string[]> {
  const { workspace, host, processes } = context;
  const mirror = mirrorOf(context);
  if (!mirror) return [];
  const find = async (): Promise<string[]> =>
    findDependencies(checkoutAt({ workspace, git: await host.git() }, mirror.checkout), workspace.root);
  const found = dependencies.get(processes) ?? find();
  dependencies.set(processes, found);
  return found;
}

export async function withDependencies(context: RunContext, request: CommandRequest): Promise<CommandRequest> {
  const mirror = mirrorOf(context);
  return mirror
    ? { ...request, env: activated(request.env, mirror, await dependenciesOf(context), request.cwd) }
    : request;
}

/** Gives the worktree packages of its own, for a command that may change them. */
export async function ownPackages(context: RunContext): Promise<void> {
  const [mirror, paths] = [mirrorOf(context), await dependenciesOf(context)];
  if (!mirror) return;
  const copy = (): Promise<void> => copyLinkedPackages(mirror, paths);
  const done = (copying.get(mirror.worktree) ?? Promise.resolve()).then(copy, copy);
  copying.set(mirror.worktree, done);
  await done;
}

/** Runs a command outside the sandbox. Permissions know every file of a routine one, and nobody has approved it. */
export async function runInWorktree(
  context: RunContext,
  request: CommandRequest,
  isRoutine: boolean,
): Promise<ProcessResult> {
  if (isRoutine) return runProcess(request);
  await ownPackages(context);
  return runProcess(await withDependencies(context, request));
}
