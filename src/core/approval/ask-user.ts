// Puts a question about one call to the user.
import type { EventOf } from '../../protocol/events.ts';
import type { Answers } from '../../protocol/prompts.ts';
import { saveAllowRules } from '../config/settings/save.ts';
import type { RunContext } from '../context/run-context.ts';
import type { Access } from '../permissions/access.ts';
import type { AskVerdict, Verdict } from '../permissions/verdict.ts';
import { messageOf } from '../system/errors.ts';
import { shownPath } from '../system/paths.ts';

/** A verdict with no question left open. */
export type FinalVerdict = Pick<EventOf<'permission'>, 'decision' | 'reason'> & {
  readonly by: EventOf<'permission'>['by'] | 'routine';
  readonly sandboxed?: boolean;
};

export interface ApprovalRequest {
  readonly tool: string;
  readonly access: Access;
  readonly input: unknown;
  /** Judges the call by the files as they are at that moment. */
  decide(): Verdict;
  preview?(): Promise<string | undefined>;
}

export async function askUser(
  context: RunContext,
  request: ApprovalRequest,
  { reason, rules }: AskVerdict,
): Promise<FinalVerdict> {
  let diff: string | undefined;
  try {
    diff = context.host.interactive && !context.isBackground() ? await request.preview?.() : undefined;
  } catch (error) {
    // The preview failed, so the call would fail too. There is no need to ask.
    return { decision: 'deny', by: 'routine', reason: messageOf(error) };
  }
  let decidedMeanwhile: FinalVerdict | undefined;
  const autoAnswer = (): Answers['permission'] | undefined => {
    const verdict = request.decide();
    decidedMeanwhile = verdict.decision === 'ask' ? undefined : verdict;
    return decidedMeanwhile && { choice: 'once' };
  };
  const path = request.access.kind === 'write' ? request.access.path : undefined;
  const prompt = {
    tool: request.tool,
    subject: subjectOf(request, context.cwd),
    diff,
    path,
    worktreeOf: context.worktree?.ownerId,
    reason,
    rules,
  };
  const answer = await context.ask('permission', prompt, autoAnswer);
  if (decidedMeanwhile) return decidedMeanwhile;
  if (!answer) return { decision: 'deny', by: 'nobody', reason: `${reason} ${unanswered(context, rules)}` };
  if (answer.choice === 'refuse') {
    const why = answer.reason?.trim();
    return { decision: 'deny', by: 'user', reason: `The user refused this call${why ? `: ${why}` : '.'}` };
  }
  // A prompt can wait for hours, and the rules may have changed meanwhile.
  const now = request.decide();
  if (now.decision === 'deny') return now;
  if (answer.choice === 'once' || rules.length === 0) return { decision: 'allow', by: 'user', reason: 'Allowed once.' };
  const isSaved = answer.choice === 'always' && save(context, rules);
  if (!isSaved) context.grant(rules, 'conversation');
  const span = isSaved ? 'from now on' : 'for this conversation';
  return { decision: 'allow', by: 'user', reason: `Allowed ${rules.join(', ')} ${span}.` };
}

/** Gives false when the rules did not come into force. */
function save(context: RunContext, rules: readonly string[]): boolean {
  try {
    if (!context.workspace.overrides.projectConfig) return false;
    saveAllowRules(context.workspace, rules);
    context.refreshConfig();
    const { allow } = context.config().settings();
    return rules.every((text) => allow.some((rule) => rule.text === text));
  } catch (error) {
    const text = `The rule could not be saved, so it holds for this conversation only. ${messageOf(error)}`;
    context.record({ type: 'notice', level: 'warning', text });
    return false;
  }
}

function unanswered(context: RunContext, rules: readonly string[]): string {
  const why = context.isBackground() ? 'A background run cannot ask' : 'Nobody can be asked';
  const remedy = rules.length > 0 ? ` The user can allow it with ${rules.join(', ')}.` : '';
  return `${why}, so it is refused.${remedy} Go on without it, and say what you could not do.`;
}

function subjectOf({ access, input }: ApprovalRequest, cwd: string): string {
  switch (access.kind) {
    case 'read':
    case 'write':
      return shownPath(cwd, access.path);
    case 'shell':
      return access.command;
    case 'fetch':
      return access.url;
    case 'search':
      return access.query;
    default:
      return JSON.stringify(input, null, 2);
  }
}
