import type { Access } from './access.ts';
import { decideFile } from './files.ts';
import { decideNamed } from './named.ts';
import { resolvePath } from './paths.ts';
import type { Policy } from './policy.ts';
import type { GitFacts } from './shell/git.ts';
import { ask, strictest, type Verdict } from './verdict.ts';

/** A hook's decision on a call. */
export interface HookPermission {
  readonly decision: 'allow' | 'ask' | 'deny';
  readonly reason: string;
}

export interface Call {
  readonly tool: string;
  readonly access: Access;
  /** Where a file's path led when the call was made. By default it is looked up for each verdict. */
  readonly real?: string;
  /** What the PreToolUse hooks said. */
  readonly hooks?: HookPermission;
  /** What git says about a command's git calls. */
  readonly revealed?: GitFacts;
}

/**
 * Gives the verdict on a call as a function of the policy, so that a waiting call can be judged again. It looks at
 * the disk to follow links and expand patterns, and changes nothing.
 */
export async function deciderFor(call: Call): Promise<(policy: Policy) => Verdict> {
  const byRules = await rulesDecider(call);
  const { access, hooks } = call;
  const decideSandboxed = access.kind === 'shell' && (await import('./sandbox/decide.ts')).decideSandboxed;
  return (policy) => {
    const { sandbox } = policy;
    const answered = (verdict: Verdict): Verdict => withBypass(withHooks(verdict, hooks), policy);
    const verdict =
      decideSandboxed && sandbox
        ? decideSandboxed(access, { ...policy, sandbox }, byRules, answered)
        : answered(byRules(policy));
    return withDontAsk(verdict, policy);
  };
}

async function rulesDecider({ tool, access, real, revealed }: Call): Promise<(policy: Policy) => Verdict> {
  switch (access.kind) {
    case 'read':
    case 'write':
      return (policy) => decideFile({ ...resolvePath(access.path, real), kind: access.kind, tool }, policy);
    case 'shell': {
      const { decideCommand } = await import('./shell/decide.ts');
      return (policy) => decideCommand(access.command, policy, revealed);
    }
    default:
      return (policy) => decideNamed(tool, access, policy);
  }
}

function withHooks(verdict: Verdict, hooks: Call['hooks']): Verdict {
  if (hooks?.decision === 'deny') return { ...hooks, decision: 'deny', by: 'hook' };
  if (hooks?.decision === 'ask') return strictest([ask('binding', hooks.reason), verdict]);
  return hooks && isOpen(verdict) ? { ...hooks, decision: 'allow', by: 'hook' } : verdict;
}

function withBypass(verdict: Verdict, { mode }: Policy): Verdict {
  if (mode === 'bypassPermissions' && isOpen(verdict)) {
    return { decision: 'allow', by: 'mode', reason: 'Allowed by bypassPermissions mode.' };
  }
  return verdict;
}

function withDontAsk(verdict: Verdict, { mode }: Policy): Verdict {
  if (mode !== 'dontAsk' || verdict.decision !== 'ask') return verdict;
  const reason = `${verdict.reason} This run is in dontAsk mode, so it is refused.`;
  return { decision: 'deny', by: 'mode', reason, rules: verdict.rules };
}

function isOpen(verdict: Verdict): boolean {
  return verdict.decision === 'ask' && verdict.level !== 'binding';
}
