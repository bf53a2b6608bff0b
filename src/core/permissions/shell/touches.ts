// The verdict on the files that a command reads and writes.
import { statSync } from 'node:fs';
import { cite, namesTool, type Rule } from '../../config/rules.ts';
import { attempt } from '../../system/errors.ts';
import { isInAny } from '../../system/paths.ts';
import { approvalOf, cautionOn, type FileUse, limitOn, pathScopeOn } from '../files.ts';
import { mayRestrict } from '../path-pattern.ts';
import { isSecret, resolvePath } from '../paths.ts';
import type { Policy } from '../policy.ts';
import { ask, outOfScope, READ_ONLY_MODE, strictest, type Verdict } from '../verdict.ts';
import { shellRules } from './command-rules.ts';
import { descend } from './descend.ts';
import type { Touch } from './options.ts';

/**
 * How far the approval of the command itself goes: `none` for a command that needs none, `all` for the operands of
 * an approved one, and `workspace` for a redirect under a bare `Bash` allow.
 */
type Cover = 'none' | 'workspace' | 'all';

const STREAMS = /^\/dev\/(null|stdin|stdout|stderr|zero|u?random|fd\/[012])$/;
const MAX_FILES = 200_000;

/** `touch.path` is absolute, or unknown. `approved` says that the approval of the command covers its operands. */
export function decideTouch(touch: Touch, approved: boolean, command: string, policy: Policy): Verdict | undefined {
  if (STREAMS.test(touch.path ?? '')) return undefined;
  if (touch.kind !== 'output') return decidePath(touch, approved ? 'all' : 'none', command, policy);
  const cover = shellRules(policy.allow).some((rule) => rule.spec === undefined) ? 'workspace' : 'none';
  return strictest([scopeOnOutput(policy), decidePath(touch, cover, command, policy)]);
}

/** An agent that may run only certain commands, and has no tool that writes, cannot write by a redirect. */
function scopeOnOutput(policy: Policy): Verdict | undefined {
  if (!policy.scope || scopeRules(policy, 'write').length > 0) return undefined;
  const listed = shellRules(policy.scope.rules);
  return listed.some((rule) => rule.spec === undefined) ? undefined : outOfScope('Writing a file', policy, listed);
}

function decidePath(touch: Touch, cover: Cover, command: string, policy: Policy): Verdict | undefined {
  if (touch.path === undefined) return decideUnknown(touch, cover, command, policy);

  const kind = kindOf(touch);
  const use: FileUse = { ...resolvePath(touch.path), kind, tool: kind === 'write' ? 'Write' : 'Read' };
  const isFolder = attempt(() => statSync(use.real, { throwIfNoEntry: false })?.isDirectory());
  const isCovered = cover === 'all' || (cover === 'workspace' && isInAny(policy.folders, use.real));
  const approval = isCovered ? undefined : approvalOf(use, policy);
  if (touch.kind === 'list') {
    const deny = isFolder ? policy.deny.filter((rule) => rule.spec !== undefined) : [];
    return strictest([limitOn(use, { ...policy, deny, ask: [] }), approval]);
  }
  const searches = isFolder && touch.reach;
  const verdict = strictest([
    limitOn(use, policy),
    searches && kind === 'read' ? undefined : pathScopeOn(use, policy),
    (searches && !isSecret(`${use.real}/x`) && kind === 'read' ? undefined : cautionOn(use, policy)) ?? approval,
  ]);
  if (!searches || policy.isConfined || verdict.decision === 'deny') return verdict;
  return strictest([verdict, decideBelow(use, touch, cover, command, policy)]);
}

function decideBelow(start: FileUse, touch: Touch, cover: Cover, command: string, policy: Policy): Verdict | undefined {
  const rules = pathRules(policy, start.kind);
  const scoped = isScoped(policy, start.kind);
  const isLimited = rules.length > 0 || scoped;
  // Unless a rule could be broken, a folder outside the workspace is judged as a whole.
  if (!isLimited && (start.kind === 'write' || !isInAny(policy.folders, start.real))) return undefined;
  const thorough = rules.some((rule) => /node_modules|site-packages|\.git\//.test(rule.spec ?? ''));
  const advice = start.kind === 'read' ? ' Leave it out, or use the Grep tool, which skips such files.' : '';
  const mayBeRestricted = mayRestrict(rules, policy);
  let verdict: Verdict | undefined;
  let count = 0;
  for (const place of descend(start, touch.reach ?? {}, policy.mirror?.worktree ?? policy.cwd, thorough)) {
    if (++count > MAX_FILES) return strictest([verdict, decideUnknown(touch, cover, command, policy)]);
    const use = { ...start, ...place };
    const leaves = place.real !== place.given && cover !== 'all' && use.kind === 'read';
    const isNamed = mayBeRestricted(place.real) || (place.given !== place.real && mayBeRestricted(place.given));
    if (!scoped && !leaves && !isNamed && !isSecret(place.real)) continue;
    const found = strictest([
      limitOn(use, policy),
      pathScopeOn(use, policy),
      use.kind === 'read' ? cautionOn(use, policy) : undefined,
      leaves ? approvalOf(use, policy) : undefined,
    ]);
    if (found.decision === 'deny') return { ...found, reason: found.reason + advice };
    if (found.decision === 'ask') verdict = strictest([verdict, { ...found, reason: found.reason + advice }]);
  }
  return verdict;
}

function kindOf({ kind }: Touch): FileUse['kind'] {
  return kind === 'write' || kind === 'output' ? 'write' : 'read';
}

function decideUnknown(touch: Touch, cover: Cover, command: string, policy: Policy): Verdict | undefined {
  const kind = kindOf(touch);
  const reason = `Which files \`${command}\` ${kind === 'write' ? 'changes' : 'reads'} is not known before it runs`;
  if (kind === 'write' && policy.mode === 'plan') return READ_ONLY_MODE;
  if (touch.kind !== 'list' && !policy.isConfined) {
    if (isScoped(policy, kind)) return outOfScope(`${reason}, so it`, policy, scopeRules(policy, kind));
    const [rule] = pathRules(policy, kind);
    if (rule) return ask('binding', `${reason}, and ${cite(rule)} may cover them.`);
  }
  return cover === 'none' ? ask('ordinary', `${reason}.`) : undefined;
}

function toolsOf(kind: FileUse['kind']): string[] {
  return kind === 'read' ? ['Read'] : ['Edit', 'Write'];
}

/** The deny and ask rules that may cover a path. */
function pathRules(policy: Policy, kind: FileUse['kind']): Rule[] {
  const applies = (rule: Rule): boolean =>
    rule.spec === undefined
      ? namesTool(rule, kind === 'read' ? 'Read' : 'Write')
      : ['Read', ...toolsOf(kind)].some((tool) => namesTool(rule, tool));
  return [...policy.deny, ...policy.ask].filter(applies);
}

function scopeRules(policy: Policy, kind: FileUse['kind']): Rule[] {
  return policy.scope?.rules.filter((rule) => toolsOf(kind).some((tool) => namesTool(rule, tool))) ?? [];
}

function isScoped(policy: Policy, kind: FileUse['kind']): boolean {
  return scopeRules(policy, kind).some((rule) => rule.spec !== undefined);
}
