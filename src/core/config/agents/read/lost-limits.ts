// A limit that is misspelt, or that stands where YAML does not see it, would leave the agent with more than was meant.
import { PERMISSION_MODES } from '../../../../protocol/choices.ts';
import { didYouMean, folded, nearestAmong } from '../../../system/spelling.ts';
import { guess, type Problem, problem, type Span } from '../../problem.ts';
import { FIELDS, fieldNamed } from '../fields.ts';
import { TOOL_NAMES } from '../tool-names.ts';
import type { Entry } from './entry.ts';

const nearestKey = nearestAmong(FIELDS.flatMap(({ name, aliases = [] }) => [name, ...aliases]));
const DENIAL = /^deny$|^(den[iy]|disallow|disable|block|forbid|exclud)[a-z]*tools?$/;

/** The field that an unknown key is probably a typo of. */
export function meantField(key: string): string | undefined {
  if (DENIAL.test(folded(key))) return 'disallowedTools';
  return fieldNamed(nearestKey(key) ?? '')?.name;
}

/** The error for an unknown key that may have been meant to restrict the agent. */
export function misspeltLimit({ key, keySpan, source }: Entry): Problem[] {
  const fail = (message: string, meant?: string): Problem[] => [
    problem('error', 'misspelt-limit', keySpan, message, guess(keySpan, meant)),
  ];
  if (key === '') return fail('This line is not a field. Write `key: value`, or start a comment with "#".');
  if (key === '<<') return fail('Merge keys are not supported. Write the fields out.');
  if (/^pretool|^maxbudget/.test(folded(key))) {
    return fail(`\`${key}\` limits nothing here. Indent it under \`${/^p/i.test(key) ? 'hooks' : 'deputy'}:\`.`);
  }
  const meant = meantField(key);
  if (!fieldNamed(meant ?? '')?.limit && !(meant === 'hooks' && mayGuard(source))) return [];
  return fail(`\`${key}\` is not a field, so it would limit nothing.${didYouMean(meant)}`, meant);
}

/** Whether the text of some hooks may hold one that guards tool calls. */
export function mayGuard(source: string): boolean {
  return /(pre|before).?tool|matcher/i.test(source);
}

const NAMES = TOOL_NAMES.map(({ name }) => name).join('|');
const TOOL = `(?:(?:${NAMES})(?=[ \\t]*(?:[,("'\\]\\r\\n]|$)| [A-Z])|mcp__)`;
const LIMITS = Object.entries({
  disallowedTools: ['[dD]isallowed[-_]?[tT]ools', TOOL],
  tools: ['(?<![dD]is|[dD]isallowed[-_]?)(?:[aA]llowed[-_]?)?[tT]ools', `(?:${TOOL}|\\]|allow:|deny:)`],
  permissionMode: ['permission[-_]?[mM]ode', `(?:${PERMISSION_MODES.join('|')})`],
  isolation: ['isolation', 'worktree'],
  hooks: ['PreToolUse', '(?:matcher|hooks|command)'],
}).map(([name, [key, value]]) => ({
  name,
  /** The key starts a line, as a field's would. */
  asField: new RegExp(`(?<=^[ \\t-]{0,20})${key}(?=[ \\t]*[:=：]|\\W{1,20}${value})`, 'm'),
  /** The key has a value that fits it. */
  withValue: new RegExp(`${key}(?=["']?[ \\t]*[:=：]\\W{0,20}?${value})`),
}));
// These quick searches rule out most texts.
const ANY_KEY = /ools|ermission|isolation|PreToolUse/;
const KEY_ON_NEW_LINE = /(?:^|\n)[ \t-]{0,20}(?:[\w-]{1,12}ools|permission|isolation|PreToolUse)/;

/** Limits that the definition lacks and that stand inside another field's value. */
export function swallowedLimits(entry: Entry, has: (field: string) => boolean): Problem[] {
  if (!ANY_KEY.test(entry.source)) return [];
  return LIMITS.flatMap(({ name, asField, withValue }) => {
    if (has(name)) return [];
    const [startsLine, fits] = [asField.exec(entry.source), withValue.exec(entry.source)];
    const isFlawed = (startsLine ?? fits) !== null && entry.read().flaw !== undefined;
    const found = isFlawed ? (startsLine ?? fits) : fits;
    if (!found) return [];
    // Below a block of text, a tool list that is indented by mistake is still valid YAML. One in an example is not meant.
    const isIndented = startsLine?.[0] === name && name.endsWith('ools') && !entry.source.includes('</', found.index);
    const isFatal = isFlawed || (isIndented && fieldNamed(entry.key)?.prose);
    const start = entry.valueSpan.start + found.index;
    const message = `This is a part of \`${entry.key}\`, so it limits nothing. Start an unindented line with \`${name}:\`.`;
    return problem(isFatal ? 'error' : 'warning', 'misplaced-limit', { start, end: start + found[0].length }, message);
  });
}

/** Limits that the definition lacks and that stand just below its frontmatter, as after a `---` too many. */
export function limitsInBody(text: string, bodyStart: number, has: (field: string) => boolean): Problem[] {
  const opening = text.slice(bodyStart, bodyStart + 10_000);
  if (!KEY_ON_NEW_LINE.test(opening)) return [];
  const end = /^(?:```|~~~|---)/m.exec(opening);
  const lines = opening.slice(0, end?.index);
  return LIMITS.flatMap(({ name, asField, withValue }) => {
    const found = has(name) ? null : asField.exec(lines);
    const isFenced = end?.[0] === '---' && found?.[0] !== 'Tools' && lines.charAt((found?.index ?? 0) - 1) !== ' ';
    if (!found || !(isFenced || withValue.test(lines.split(/^#+ /m, 1)[0] ?? ''))) return [];
    const start = bodyStart + found.index;
    const message = 'This is below the `---` that ends the frontmatter, so it limits nothing. Move it up.';
    return problem(isFenced ? 'error' : 'warning', 'misplaced-limit', { start, end: start + found[0].length }, message);
  });
}

const LISTED_TOOL = new RegExp(
  `(?:^ {0,8}- |[:=[,])[ "'[]{0,4}(${NAMES})(?=\\(|["']?(?:\\]|, ?["']?[A-Z]|[ \\r]*$))`,
  'gm',
);
// These name tools for other reasons, and to comment a list out is to remove it on purpose.
const EXPECTED = /^\s*(?:#\s*(?:[\w-]+:|- )|(?:- )?(?:name|matcher|if):)/;

/** Finds a tool list whose key is too damaged to recognise, in frontmatter that has no other. */
export function strayToolList(text: string, { start, end }: Span, entries: readonly Entry[]): Problem[] {
  const yaml = text.slice(start, end);
  for (const { 0: found, 1: name = '', index } of yaml.matchAll(LISTED_TOOL)) {
    const at = index + found.length - name.length;
    const line = yaml.lastIndexOf('\n', at) + 1;
    if (EXPECTED.test(yaml.slice(line, at))) continue;
    const holder = entries.findLast(({ span }) => span.start < start + line && start + at < span.end);
    const message = 'This looks like a tool list, but it is not under `tools`, so it limits nothing.';
    const span = { start: start + at, end: start + at + name.length };
    return [problem(holder?.read().flaw ? 'error' : 'warning', 'misplaced-limit', span, message)];
  }
  return [];
}

/** A `---` that is followed by another with no blank line between them may have cut the frontmatter short. */
export function earlyEnd(text: string, end: number, bodyStart: number): Problem[] {
  if (!/^(?:[^\r\n]+\r?\n){1,30}---\s/.test(text.slice(bodyStart, bodyStart + 2000))) return [];
  const message = 'The frontmatter ends here, yet another `---` follows closely. What is between them is only prompt.';
  return [problem('warning', 'early-end', { start: end, end: end + 3 }, message)];
}
