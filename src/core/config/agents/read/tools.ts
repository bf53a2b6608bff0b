import { isRecord } from '../../../system/values.ts';
import { type Problem, problem, type Span, safeFix } from '../../problem.ts';
import { parseRule, splitRules } from '../../rules.ts';
import { builtInSpelling, misspeltTool } from '../tool-names.ts';
import { type Entry, spanOfWord } from './entry.ts';

/** One item of a tool list. */
export interface ListedTool {
  /** The rule in its usual spelling, such as `Agent(a, b)` for `task(a, b)`. */
  readonly rule: string;
  readonly tool: string;
  readonly spec?: string;
  /** The tool's name in the text. */
  readonly span: Span;
}

export interface ToolList {
  readonly entry: Entry;
  readonly denies: boolean;
  readonly items: readonly ListedTool[];
}

const NAME = /^(\*|[A-Za-z][\w*./@-]*)$/;
// "All tools except Bash" must not be read as a list that has Bash in it.
const NEGATION = /^(except|excluding|but|not?|never|without)$/i;

/** Reads a `tools` or `disallowedTools` entry, in any of its shapes. */
export function readToolLists(entry: Entry, denies: boolean, problems: Problem[]): ToolList[] {
  const { value } = entry.read();
  const keys = isRecord(value) ? Object.keys(value) : [];
  if (denies || !isRecord(value) || keys.length === 0 || keys.some((key) => key !== 'allow' && key !== 'deny')) {
    return [readList(entry, value, denies, entry.valueSpan.start, problems)];
  }
  const message = 'Claude Code does not understand `allow` and `deny` here. Deputy reads them as the two tool lists.';
  const fields = Object.fromEntries(
    keys.map((key) => [key === 'deny' ? 'disallowedTools' : 'tools', value[key] ?? []]),
  );
  const fix = safeFix('Rewrite as tools and disallowedTools', entry.rewrite(fields));
  problems.push(problem('info', 'deputy-only', entry.keySpan, message, fix));
  return keys.map((key) => readList(entry, value[key], key === 'deny', entry.locate([key], 'key').start, problems));
}

function readList(entry: Entry, value: unknown, denies: boolean, start: number, problems: Problem[]): ToolList {
  const fail = (span: Span, message: string): [] => {
    problems.push(problem('error', 'unreadable-tools', span, message));
    return [];
  };
  const texts: unknown[] = Array.isArray(value) ? value : [value ?? ''];
  if (!texts.every((text) => typeof text === 'string')) {
    const message = `\`${entry.key}\` must be a list of tools, such as \`Read, Grep\`. Quote a rule that contains ": ".`;
    return { entry, denies, items: fail(entry.valueSpan, message) };
  }
  const rules = splitRules(texts.join(', '));
  if (Array.isArray(value) && texts.some((text) => text.includes('(') && !text.includes(')'))) {
    const message = 'Inside [ ], YAML splits a rule at its commas. Deputy joins the parts again.';
    const whole = isRecord(entry.read().value) ? undefined : entry.rewrite({ [entry.key]: rules.join(', ') });
    problems.push(
      problem('warning', 'split-rule', entry.valueSpan, message, whole && safeFix('Remove the brackets', whole)),
    );
  }
  let from = start;
  const items = rules.flatMap((text): ListedTool[] => {
    const written = text.split('(', 1)[0]?.trim() ?? '';
    const span = spanOfWord(entry, written, from);
    if (span !== entry.valueSpan) from = span.start + written.length;
    const parsed = parseRule(text);
    if (!parsed || !NAME.test(written) || NEGATION.test(written)) {
      return fail(span, `"${text}" is not a tool, or a rule such as \`Bash(git diff:*)\`.`);
    }
    const spelling = builtInSpelling(written);
    if (spelling && spelling !== written) {
      const message = `Claude Code knows this tool only as ${spelling}. Deputy reads it so.`;
      const fix = span === entry.valueSpan ? undefined : safeFix(`Change to ${spelling}`, { ...span, text: spelling });
      problems.push(problem('warning', 'tool-spelling', span, message, fix));
    }
    const tool = spelling === 'Task' ? 'Agent' : (spelling ?? written);
    return [{ rule: parsed.spec ? `${tool}(${parsed.spec})` : tool, tool, spec: parsed.spec, span }];
  });
  return { entry, denies, items };
}

/** Combines a definition's tool lists. Where they disagree, the narrowest wins. */
export function combineToolLists(lists: readonly ToolList[]): { tools?: string[]; disallowedTools: string[] } {
  const denied = lists.flatMap(({ denies, items }) => (denies ? items : []));
  // A misspelt entry in a deny list also denies the tool that it resembles.
  const disallowedTools = denied.flatMap(({ rule, tool }) => [rule, rule.replace(tool, misspeltTool(tool) ?? tool)]);
  const limits = lists
    .filter(({ denies, items }) => !denies && !items.some(({ rule }) => rule === '*'))
    .map(({ items }) => items);
  const inAll = ({ rule, tool }: ListedTool): boolean =>
    limits.length === 1 || limits.every((items) => items.some((item) => item.rule === rule || item.rule === tool));
  const tools = limits.flat().flatMap((item) => (inAll(item) ? item.rule : []));
  return { tools: limits.length > 0 ? [...new Set(tools)] : undefined, disallowedTools: [...new Set(disallowedTools)] };
}
