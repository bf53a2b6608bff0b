import { cite, type Rule } from '../config/rules.ts';
import type { Rules } from './policy.ts';

/** A reason is a whole sentence that names the rule and its file. */
export type Verdict =
  /** `routine` is what never needs approval, such as reading in the workspace. */
  | ({ readonly decision: 'allow'; readonly by: 'routine' | 'rule' | 'mode' | 'hook' | 'sandbox' } & Grounds)
  | {
      readonly decision: 'deny';
      readonly by: 'rule' | 'mode' | 'hook';
      readonly reason: string;
      readonly rules?: readonly string[];
    }
  | AskVerdict;

interface Grounds {
  readonly reason: string;
  /** It holds for a command that runs in the sandbox. */
  readonly sandboxed?: boolean;
}

export interface AskVerdict extends Grounds {
  readonly decision: 'ask';
  /**
   * `ordinary` can be answered by the `auto` judge. `sensitive` needs the user, a hook or `bypassPermissions`.
   * `binding` comes from a rule or a hook, and needs the user in every mode.
   */
  readonly level: 'ordinary' | 'sensitive' | 'binding';
  /** Allow rules that would permit the call. Empty when none can. */
  readonly rules: readonly string[];
}

export const ROUTINE: Verdict = { decision: 'allow', by: 'routine', reason: 'This needs no approval.' };

export const READ_ONLY_MODE: Verdict = {
  decision: 'deny',
  by: 'mode',
  reason: 'This run is in plan mode, which is read-only.',
};

export function allowedBy(rule: Rule): Verdict {
  return { decision: 'allow', by: 'rule', reason: `Allowed by ${cite(rule)}.` };
}

export function refuse(reason: string): Verdict {
  return { decision: 'deny', by: 'rule', reason };
}

export function ask(level: AskVerdict['level'], reason: string, rules: readonly string[] = []): AskVerdict {
  return { decision: 'ask', level, reason, rules };
}

/** What the deny and ask rules say of something. */
export function restrictionOn(subject: string, rules: Rules, matches: (rule: Rule) => boolean): Verdict | undefined {
  const denial = rules.deny.find(matches);
  if (denial) return refuse(`${subject} is denied by ${cite(denial)}.`);
  const question = rules.ask.find(matches);
  return question && ask('binding', `${subject} needs approval because of the ask rule ${cite(question)}.`);
}

/** The refusal of something that the agent's `tools` do not cover, where `listed` are the entries that come near. */
export function outOfScope(subject: string, rules: Rules, listed: readonly Rule[]): Verdict {
  const only = listed.length > 0 ? `: only ${listed.map((rule) => rule.text).join(', ')}` : '';
  return refuse(`${subject} is not among ${rules.scope?.origin}${only}.`);
}

const ORDER = ['routine', 'allow', 'ordinary', 'sensitive', 'binding', 'deny'];

function rankOf(verdict: Verdict): number {
  if (verdict.decision === 'ask') return ORDER.indexOf(verdict.level);
  return ORDER.indexOf(verdict.by === 'routine' ? verdict.by : verdict.decision);
}

/** The strictest of several verdicts. If it asks, it collects the rules that each part needs. */
export function strictest(parts: readonly (Verdict | undefined)[]): Verdict {
  const verdicts = parts.filter((part) => part !== undefined);
  const worst = verdicts.reduce((a, b) => (rankOf(b) > rankOf(a) ? b : a), ROUTINE);
  if (worst.decision !== 'ask') return worst;
  const questions = verdicts.filter((verdict) => verdict.decision === 'ask');
  const reasons = new Set([worst, ...questions].map((question) => question.reason));
  const canBeSettled = questions.every((question) => question.rules.length > 0);
  const rules = new Set(canBeSettled ? questions.flatMap((question) => question.rules) : []);
  return ask(worst.level, [...reasons].slice(0, 5).join(' '), [...rules]);
}
