import { isDeepStrictEqual } from 'node:util';
import type { Hook } from '../../hooks/hook.ts';
import type { Variables } from '../../plugins.ts';
import { type Problem, problem, safeFix } from '../../problem.ts';
import type { AgentSource, McpServerUse } from '../agent.ts';
import { type Field, fieldNamed, type Values } from '../fields.ts';
import type { Entry } from './entry.ts';
import { readHooks, readServers } from './extensions.ts';
import { mayGuard, misspeltLimit, swallowedLimits } from './lost-limits.ts';
import { combineToolLists, readToolLists, type ToolList } from './tools.ts';
import { readValues } from './value.ts';

export interface Origin {
  readonly source: AgentSource;
  readonly file?: string;
  /** The plugin that the agent belongs to, with its subfolders there, as in `kit:review`. */
  readonly plugin?: string;
  readonly variables?: Variables;
}

/** Reads a definition's entries into values, and collects their problems. */
export interface ParsedEntries {
  readonly values: Values;
  readonly toolLists: readonly ToolList[];
  readonly hooks: readonly Hook[];
  readonly servers: readonly McpServerUse[];
  /** The entry that decides each field. */
  readonly used: ReadonlyMap<string, Entry>;
  /** The entries that are no field, or one that a plugin's agent ignores. */
  readonly unused: readonly Entry[];
  readonly problems: Problem[];
}

/** `usualKeys` are aliases that need no remark where the entries come from. */
export function readEntries(
  entries: readonly Entry[],
  origin: Origin,
  usualKeys: readonly string[] = [],
): ParsedEntries {
  const problems: Problem[] = [];
  const unused: Entry[] = [];
  const groups = new Map<Field, Entry[]>();
  for (const entry of entries) {
    const field = fieldNamed(entry.key);
    if (!field) problems.push(...misspeltLimit(entry));
    if (!field || (field.pluginIgnores && origin.source === 'plugin')) unused.push(entry);
    else groups.set(field, [...(groups.get(field) ?? []), entry]);
  }

  const values: [string, unknown][] = [];
  const toolLists: ToolList[] = [];
  const hooks: Hook[] = [];
  const servers: McpServerUse[] = [];
  const used = new Map<string, Entry>();
  for (const [field, group] of groups) {
    const readable = group.filter((entry) => isReadable(field, entry, problems));
    const entry = readable.at(-1);
    if (!entry) continue;
    used.set(field.name, entry);
    const denies = field.name === 'disallowedTools';
    const lists =
      denies || field.name === 'tools' ? readable.flatMap((each) => readToolLists(each, denies, problems)) : [];
    if (lists.length > 0) toolLists.push(...lists);
    else if (field.name === 'hooks') hooks.push(...readHooks(entry, origin.file, problems));
    else if (field.name === 'mcpServers') servers.push(...readServers(entry, problems));
    else values.push(...readValues(field, entry, problems));
    if (readable.length > 1) problems.push(repeated(field, readable, entry, lists));
    else if (entry.key !== field.name && !usualKeys.includes(entry.key)) problems.push(respelt(field, entry));
  }

  const has = (name: string): boolean => used.has(name) || unused.some(({ key }) => key === name);
  problems.push(...entries.flatMap((entry) => swallowedLimits(entry, has)));
  // Each value has passed the schema of the field that it is listed under.
  return { values: Object.fromEntries(values) as Values, toolLists, hooks, servers, used, unused, problems };
}

/** The problem with an entry's YAML, if it has one. */
export function flawOf(entry: Entry, isVital: boolean): Problem[] {
  const { flaw } = entry.read();
  if (!flaw) return [];
  const { code, message, repair } = flaw;
  const firstLine = entry.source.search(/\r?\n|$/);
  const span = { start: entry.span.start, end: entry.valueSpan.start + firstLine };
  if (!repair) return [problem(isVital ? 'error' : 'warning', code, span, message)];
  const { title, ...edit } = repair;
  return [problem('warning', code, span, message, safeFix(title, edit))];
}

function isReadable(field: Field, entry: Entry, problems: Problem[]): boolean {
  // An unindented line that is no field may be a damaged limit, such as `tools`.
  const isVital = field.required || field.limit || /\n[^\s#-]/.test(entry.source) || mayGuard(entry.source);
  problems.push(...flawOf(entry, isVital));
  return entry.read().value !== undefined;
}

function respelt(field: Field, { key, keySpan }: Entry): Problem {
  const effect = field.name === 'tools' ? ' and gives the agent every tool' : '';
  const message = `Claude Code ignores \`${key}\`${effect}. Deputy reads it as \`${field.name}\`.`;
  const fix = safeFix(`Change to ${field.name}`, { ...keySpan, text: field.name });
  return problem('warning', 'field-spelling', keySpan, message, fix);
}

function repeated(field: Field, entries: readonly Entry[], last: Entry, lists: readonly ToolList[]): Problem {
  const removals = entries.slice(0, -1).map((entry) => entry.rewrite({}));
  const report = (severity: Problem['severity'], effect: string, ...fixes: Problem['fixes']): Problem =>
    problem(severity, 'duplicate-field', last.keySpan, `\`${field.name}\` is set more than once. ${effect}`, ...fixes);
  const agree = entries.every((entry) => isDeepStrictEqual(entry.read().value, last.read().value));
  if (!agree && lists.length > 0) {
    const { tools, disallowedTools } = combineToolLists(lists);
    const merged = { ...(tools && { tools }), ...(disallowedTools.length > 0 && { disallowedTools }) };
    const fix = safeFix('Merge them', ...removals, last.rewrite(merged));
    return report('warning', 'A tool has to pass every list.', fix);
  }
  if (!agree && (field.limit || field.name === 'hooks')) return report('error', 'Keep the one that you mean.');
  return report('warning', 'The last one counts.', safeFix('Remove the others', ...removals));
}
