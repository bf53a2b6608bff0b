// Whether a run has a sandbox, and where each of its commands runs.
import type { RunContext } from '../context/run-context.ts';
import type { ShellAccess } from '../permissions/access.ts';
import type { Policy } from '../permissions/policy.ts';
import { UserError } from '../system/errors.ts';
import type { ProcessScope } from '../system/process.ts';
import type { Executor } from '../tools/tool.ts';
import type { FinalVerdict } from './ask-user.ts';
import { policyOf } from './policy.ts';
import type { RunSandbox } from './run-sandbox.ts';

/** A run's contexts differ, but all have its process scope. */
const sandboxes = new WeakMap<ProcessScope, Promise<RunSandbox | undefined>>();
/** The conversations whose user has been told how to get a sandbox. */
const told = new Set<string>();

export function wantsSandbox(context: RunContext): boolean {
  return context.config().settings().sandbox.enabled ?? context.worktree !== undefined;
}

/** Opens the run's sandbox on first use. Gives undefined when none is wanted, or none can be had. */
export async function sandboxOf(context: RunContext): Promise<RunSandbox | undefined> {
  if (!wantsSandbox(context)) return undefined;
  const sandbox = sandboxes.get(context.processes) ?? open(context);
  sandboxes.set(context.processes, sandbox);
  return sandbox;
}

async function open(context: RunContext): Promise<RunSandbox | undefined> {
  const { RunSandbox } = await import('./run-sandbox.ts');
  try {
    const sandbox = await RunSandbox.open(context);
    context.record({ type: 'sandbox', isOn: true });
    return sandbox;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    if (context.config().settings().sandbox.isRequired) {
      throw new UserError(`sandbox.failIfUnavailable is set, and there is no sandbox. ${error.message}`);
    }
    context.record({ type: 'sandbox', isOn: false });
    const text = `Commands are not sandboxed, so they need approval as usual. ${error.message}`;
    if (!told.has(context.conversationId)) context.record({ type: 'notice', level: 'warning', text });
    told.add(context.conversationId);
    return undefined;
  }
}

/** Gives the function that gives the policy for the run's commands at that moment. */
export async function commandPolicyOf(context: RunContext): Promise<() => Policy> {
  const sandbox = await sandboxOf(context);
  return () => ({ ...policyOf(context), sandbox: sandbox && context.config().settings().sandbox });
}

/** What runs an allowed command. Undefined for one that runs plainly in the user's checkout. */
export async function executorFor(
  context: RunContext,
  { hosts }: ShellAccess,
  { by, sandboxed }: FinalVerdict,
): Promise<Executor | undefined> {
  if (sandboxed) {
    const sandbox = await sandboxes.get(context.processes);
    if (!sandbox) throw new Error('A command was allowed for a sandbox that is not open.');
    const trust = by === 'routine' ? 'checked' : by === 'sandbox' ? 'none' : 'approved';
    return { isSandboxed: true, run: (request) => sandbox.run(context, request, { hosts, trust }) };
  }
  if (!context.worktree) return undefined;
  const { runInWorktree } = await import('./worktree-commands.ts');
  return { isSandboxed: false, run: (request) => runInWorktree(context, request, by === 'routine') };
}
