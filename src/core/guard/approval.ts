// Puts a question about one call to the user.
import type { EventOf } from '../../protocol/events.ts';
import type { Answers } from '../../protocol/prompts.ts';
import { messageOf } from '../errors.ts';
import type { Question, Verdict } from '../permissions/verdict.ts';
import type { RunScope } from '../scope.ts';
import { saveAllowRules } from '../settings/save.ts';
import { loadSettings } from '../settings/settings.ts';
import type { Access } from '../tools/tool.ts';
import { shownPath } from '../workspace.ts';

/** The last word on a call. */
export type Ruling = Pick<EventOf<'permission'>, 'decision' | 'reason'> & {
  readonly by: EventOf<'permission'>['by'] | 'routine';
};

export interface Request {
  readonly tool: string;
  readonly access: Access;
  readonly input: unknown;
  /** Judges the call by the rules in force at that moment. */
  decide(): Verdict;
  preview?(): Promise<string | undefined>;
}

export async function askUser(run: RunScope, request: Request, { reason, rules }: Question): Promise<Ruling> {
  let diff: string | undefined;
  try {
    diff = run.host.interactive && !run.isBackground() ? await request.preview?.() : undefined;
  } catch (error) {
    // The call would fail in the same way, so it is not worth a question.
    return { decision: 'deny', by: 'routine', reason: messageOf(error) };
  }
  let settledBy: Ruling | undefined;
  const settled = (): Answers['permission'] | undefined => {
    const verdict = request.decide();
    settledBy = verdict.decision === 'ask' ? undefined : verdict;
    return settledBy && { choice: 'once' };
  };
  const prompt = { tool: request.tool, subject: subjectOf(request, run.cwd), diff, reason, rules };
  const answer = await run.ask('permission', prompt, settled);
  if (settledBy) return settledBy;
  if (!answer) return { decision: 'deny', by: 'nobody', reason: `${reason} ${unanswered(run, rules)}` };
  if (answer.choice === 'refuse') {
    const why = answer.reason?.trim();
    return { decision: 'deny', by: 'user', reason: `The user refused this call${why ? `: ${why}` : '.'}` };
  }
  // A prompt can wait for hours, and the rules may have changed meanwhile.
  const now = request.decide();
  if (now.decision === 'deny') return now;
  if (answer.choice === 'once' || rules.length === 0) return { decision: 'allow', by: 'user', reason: 'Allowed once.' };
  const isSaved = answer.choice === 'always' && save(run, rules);
  if (!isSaved) run.grant(rules, 'conversation');
  const span = isSaved ? 'from now on' : 'for this conversation';
  return { decision: 'allow', by: 'user', reason: `Allowed ${rules.join(', ')} ${span}.` };
}

/** Gives false when the rules did not come into force. */
function save(run: RunScope, rules: readonly string[]): boolean {
  try {
    if (!run.workspace.overrides.projectConfig) return false;
    saveAllowRules(run.workspace, rules);
    const { allow } = loadSettings(run.workspace);
    return rules.every((text) => allow.some((rule) => rule.text === text));
  } catch (error) {
    const text = `The rule could not be saved, so it holds for this conversation only. ${messageOf(error)}`;
    run.record({ type: 'notice', level: 'warning', text });
    return false;
  }
}

function unanswered(run: RunScope, rules: readonly string[]): string {
  const why = run.isBackground() ? 'A background run cannot ask' : 'Nobody can be asked';
  const remedy = rules.length > 0 ? ` The user can allow it with ${rules.join(', ')}.` : '';
  return `${why}, so it is refused.${remedy} Go on without it, and say what you could not do.`;
}

function subjectOf({ access, input }: Request, cwd: string): string {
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
