// The verdict on reading or writing one path, whether a file tool or a shell command does it.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { namesTool, type Rule } from '../config/rules.ts';
import { isInAny, isInside, shownPath, slashed } from '../system/paths.ts';
import { type Breadth, matchesPath, patternFor } from './path-pattern.ts';
import type { ResolvedPath } from './paths.ts';
import { isProtected, isSecret } from './paths.ts';
import type { Anchors, Policy, Rules } from './policy.ts';
import {
  allowedBy,
  ask,
  outOfScope,
  READ_ONLY_MODE,
  ROUTINE,
  refuse,
  restrictionOn,
  strictest,
  type Verdict,
} from './verdict.ts';

export interface FileUse extends ResolvedPath {
  readonly kind: 'read' | 'write';
  /** A shell command counts as Read or Write. */
  readonly tool: string;
}

const FAMILY = { read: 'Read', write: 'Edit' } as const;

/** The verdict on a call of a file tool. */
export function decideFile(use: FileUse, policy: Policy): Verdict {
  // `memory` brings file tools that `disallowedTools` may take away everywhere else.
  const hidesTool = (rule: Rule): boolean => rule.spec === undefined && rule.ofAgent === true;
  const deny = isInMemory(use, policy) ? policy.deny.filter((rule) => !hidesTool(rule)) : policy.deny;
  return strictest([
    limitOn(use, { ...policy, deny }),
    toolScopeOn(use, policy),
    cautionOn(use, policy) ?? approvalOf(use, policy),
  ]);
}

/** Limits that no approval lifts: deny and ask rules, plan mode, and the boundary of a worktree. */
export function limitOn(use: FileUse, policy: Policy): Verdict | undefined {
  // A bare deny rule takes away one tool, while a bare `Edit` among the ask rules covers every write.
  const asksForAll = (rule: Rule): boolean =>
    rule.spec === undefined && namesTool(rule, FAMILY[use.kind]) && policy.ask.includes(rule);
  const applies = (rule: Rule): boolean => restricts(rule, use, policy) || asksForAll(rule);
  const restriction = restrictionOn(subjectOf(use, policy), policy, applies);
  if (restriction?.decision === 'deny') return restriction;
  if (use.kind === 'write' && policy.mode === 'plan') return READ_ONLY_MODE;
  if (!isInMainCheckout(use, policy)) return restriction;
  return refuse(`${use.real} is in the main checkout. This run works on its own copy, in ${policy.cwd}.`);
}

/** Asks about a secret or protected file. General allow rules and `acceptEdits` do not cover those. */
export function cautionOn(use: FileUse, policy: Policy): Verdict | undefined {
  const name = shownPath(policy.cwd, use.real);
  if (use.kind === 'write' && !isInMemory(use, policy)) {
    const guarded = [use.real, use.given].some((path) => isProtected(path, policy));
    if (guarded) return ask('sensitive', `${name} is protected: a change there can run code or loosen limits.`);
  }
  if (!isLockedSecret(use, policy)) return undefined;
  const rules = [...new Set(namesOf(use, policy))].map((path) => `${FAMILY[use.kind]}(${patternFor(path, policy)})`);
  return ask('sensitive', `${name} may hold secrets.`, rules.length === 1 ? rules : []);
}

/** Whether the place, an allow rule or the mode approves it. */
export function approvalOf(use: FileUse, policy: Policy): Verdict {
  const inWorkspace = isInAny(policy.folders, use.real);
  if (isInMemory(use, policy)) return ROUTINE;
  if (use.kind === 'read' && (inWorkspace || isReadable(use, policy))) return ROUTINE;
  // Nothing in a worktree reaches the user's files before they apply it.
  if (policy.mirror && isInside(policy.mirror.worktree, use.real)) return ROUTINE;
  // A bare `Edit` covers only the project. Writing elsewhere needs a rule that names the path.
  const reaches = (rule: Rule): boolean => rule.spec !== undefined || use.kind === 'read' || inWorkspace;
  const rule = policy.allow.find((rule) => reaches(rule) && permits(rule, use, policy));
  if (rule) return allowedBy(rule);
  if (inWorkspace && policy.mode === 'acceptEdits') {
    return { decision: 'allow', by: 'mode', reason: 'Allowed by acceptEdits mode.' };
  }
  if (inWorkspace) return ask('ordinary', `${subjectOf(use, policy)} needs approval.`, ['Edit']);
  const folder = dirname(use.real);
  const isVast = isInside(folder, policy.workspace.home) || isInside(folder, policy.cwd);
  const pattern = isVast ? patternFor(use.real, policy) : `${patternFor(folder, policy)}/**`;
  const rules = namesOf(use, policy).length === 1 ? [`${FAMILY[use.kind]}(${pattern})`] : [];
  return ask('ordinary', `${use.real} is outside the workspace.${rootedHint(use.real, policy.cwd)}`, rules);
}

/** Small models write /src/a.js for the project's src/a.js. */
function rootedHint(path: string, cwd: string): string {
  const meant = join(cwd, path);
  return !existsSync(path) && existsSync(meant) ? ` Did you mean ${shownPath(cwd, meant)}?` : '';
}

/** The refusal of a call of a file tool that the agent's `tools` do not cover. Its memory folder is always covered. */
function toolScopeOn(use: FileUse, policy: Policy): Verdict | undefined {
  if (!policy.scope || isInMemory(use, policy)) return undefined;
  const own = policy.scope.rules.filter((rule) => namesTool(rule, use.tool));
  if (own.length === 0) {
    const memory = policy.memoryDir ? ` It may use ${use.tool} only in its memory folder, ${policy.memoryDir}.` : '';
    return refuse(`${outOfScope(use.tool, policy, []).reason}${memory}`);
  }
  if (own.every((rule) => rule.spec !== undefined)) {
    return own.some((rule) => permits(rule, use, policy)) ? undefined : outOfScope(subjectOf(use, policy), policy, own);
  }
  // A search may start anywhere, since `visibility` leaves out what the agent may not read.
  return use.kind === 'write' ? pathScopeOn(use, policy) : undefined;
}

/** `Edit(tests/**)` or `Read(docs/**)` in `tools` confines every way of writing or reading, the shell's included. */
export function pathScopeOn(use: FileUse, rules: Rules & Anchors): Verdict | undefined {
  const listed = rules.scope?.rules ?? [];
  const head = listed.filter((rule) => namesTool(rule, FAMILY[use.kind]));
  const entries = head.length > 0 ? head : listed.filter((rule) => namesTool(rule, use.tool));
  if (entries.length === 0 || entries.some((rule) => rule.spec === undefined)) return undefined;
  const covered = listed.some((rule) => rule.spec !== undefined && permits(rule, use, rules));
  return covered ? undefined : outOfScope(subjectOf(use, rules), rules, entries);
}

/** Whether a deny or ask rule covers either the link or its target. A rule against reading also stops writing. */
export function restricts(rule: Rule, use: FileUse, anchors: Anchors): boolean {
  if (rule.spec === undefined) return namesTool(rule, use.tool);
  const tools = use.kind === 'read' ? [use.tool, 'Read'] : [use.tool, 'Read', 'Edit', 'Write', 'MultiEdit'];
  if (!tools.some((tool) => namesTool(rule, tool))) return false;
  return (
    covers(rule, use.real, use, anchors, 'wide') ||
    (use.given !== use.real && covers(rule, use.given, use, anchors, 'wide'))
  );
}

/** Whether it usually holds secrets, and no allow rule singles it out. */
export function isLockedSecret(use: FileUse, rules: Rules & Anchors): boolean {
  if (!isSecret(use.real) && !isSecret(use.given)) return false;
  const singlesOut = ({ spec }: Rule): boolean =>
    spec !== undefined && (!/(^|\/)\**$/.test(spec) || isSecret(`/${spec}`));
  return !rules.allow.some((rule) => singlesOut(rule) && permits(rule, use, rules));
}

function permits(rule: Rule, use: FileUse, anchors: Anchors): boolean {
  if (!namesTool(rule, use.tool) && !namesTool(rule, FAMILY[use.kind])) return false;
  return rule.spec === undefined || namesOf(use, anchors).every((path) => covers(rule, path, use, anchors, 'narrow'));
}

/** The names that a permission must cover: a link in the project and its target, or else the target alone. */
function namesOf({ given, real }: ResolvedPath, { workspace, mirror }: Anchors): string[] {
  return given !== real && isInside(mirror?.worktree ?? workspace.root, given) ? [real, given] : [real];
}

function covers(rule: Rule, path: string, use: FileUse, anchors: Anchors, reading: Breadth): boolean {
  if (matchesPath(rule, path, anchors, reading)) return true;
  // `docs/**` matches what is in the folder, and so stands for the folder as a whole.
  const takesFolders = (use.kind === 'read' || reading === 'wide') && /(\/|\/\*\*?|^\*\*?)$/.test(rule.spec ?? '');
  return takesFolders && matchesPath(rule, `${path}/\u0001`, anchors, reading);
}

function isInMemory(use: ResolvedPath, policy: Policy): boolean {
  return policy.memoryDir !== undefined && isInside(policy.memoryDir, use.real);
}

function isInMainCheckout(use: FileUse, policy: Policy): boolean {
  const { mirror } = policy;
  if (!mirror || !isInside(mirror.checkout, use.real) || isInside(mirror.worktree, use.real)) return false;
  return !isInMemory(use, policy) && !(use.kind === 'read' && isReadable(use, policy));
}

/** A worktree's packages are links to those of the checkout. */
function isReadable({ real }: ResolvedPath, policy: Policy): boolean {
  const inCheckout = policy.mirror && isInside(policy.mirror.checkout, real) && shownPath(policy.mirror.checkout, real);
  return /(^|\/)(node_modules|site-packages)(\/|$)/.test(inCheckout || '') || isInAny(policy.readable(), real);
}

function subjectOf(use: FileUse, { workspace, mirror }: Anchors): string {
  const name = slashed(shownPath(mirror?.worktree ?? workspace.root, use.real));
  return `${use.kind === 'read' ? 'Reading' : 'Changing'} ${name}`;
}
