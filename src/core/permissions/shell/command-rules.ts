// How `Bash(…)` rules match one simple command, and which rule to offer for it.
import { matchesWildcards, namesTool, type Rule, splitRules } from '../rule.ts';
import type { Arg } from './expand.ts';
import { readGitCall } from './git.ts';
import { literalOf } from './words.ts';
import { type Invocation, programOf } from './wrappers.ts';

export function shellRules(rules: readonly Rule[]): Rule[] {
  return rules.filter((rule) => namesTool(rule, 'Bash'));
}

/** A final `:*` or ` *` stands for any further arguments, or none. */
function patternsOf(spec: string): string[] {
  const pattern = spec.replace(/\s+/g, ' ');
  const prefix = /^(.*?) ?[: ]\*$/.exec(pattern)?.[1];
  return prefix === undefined ? [pattern] : [prefix, `${prefix} *`];
}

export function matchesText({ spec }: Rule, text: string): boolean {
  const line = text.replace(/\s+/g, ' ');
  return spec === undefined || patternsOf(spec).some((pattern) => matchesWildcards(pattern, line));
}

/** The command as it was typed, without its redirects. */
export function textOf({ settings, words }: Invocation): string {
  return [...settings, ...words.map((word) => word.source)].join(' ');
}

/** For rules that permit: the command as typed, or without quotes that change nothing. */
export function permitsCommand(rule: Rule, call: Invocation): boolean {
  if (rule.spec !== undefined && call.words[0]?.pieces.some((piece) => piece.kind === 'unknown')) return false;
  const unquoted = call.words.map((word) => /^\S+$/.exec(literalOf(word) ?? '')?.[0] ?? word.source);
  const texts = [textOf(call), [...call.settings, ...unquoted].join(' ')];
  return texts.some((text) => matchesText(rule, call.fed ? `${text} \0` : text));
}

/** For rules that restrict: every way of spelling the command. */
export function restrictsCommand(rule: Rule, call: Invocation, argv: readonly Arg[]): boolean {
  const spellings = spellingsOf(argv).map((args) => args.map((arg) => arg ?? '\0').join(' '));
  const unquoted = { ...rule, spec: rule.spec?.replace(/["']/g, '') };
  return matchesText(rule, textOf(call)) || spellings.some((text) => matchesText(unquoted, text));
}

/** Whether the rule could match once the unknown arguments are known. */
export function mayRestrict({ spec = '' }: Rule, argv: readonly Arg[]): boolean {
  if (!argv.includes(undefined)) return false;
  const [start = ''] = patternsOf(spec).at(-1)?.split('*') ?? [];
  return spellingsOf(argv).some((args) => {
    const known = args
      .slice(0, args.includes(undefined) ? args.indexOf(undefined) : undefined)
      .map((arg) => `${arg} `)
      .join('');
    return `${start} `.startsWith(known) || (spec.includes('*') && known.startsWith(start));
  });
}

function spellingsOf(argv: readonly Arg[]): (readonly Arg[])[] {
  const [name, ...args] = argv;
  if (name === undefined) return [argv];
  const program = programOf(name);
  const git = program === 'git' ? readGitCall(args) : undefined;
  return [
    argv,
    [program, ...args],
    ...(git && args.length > git.args.length ? [['git', git.subcommand, ...git.args]] : []),
  ];
}

const TASK_RUNNERS =
  /^(git|npm|pnpm|yarn|bun|cargo|go|make|just|dotnet|mvn|gradle|\.\/gradlew|gh|docker|npx|uv|poetry|pip3?)$/;
const TAKES_A_NAME = /^(run|run-script|exec|x|dlx|compose|pr|issue|repo)$/;
const CHECKERS = /^(pytest|jest|vitest|tsc|eslint|prettier|ruff|mypy|biome|rspec|phpunit)$/;

/** The narrowest useful rule: a task with any arguments, or else this very command. Empty when none is safe. */
export function rulesFor(call: Invocation): string[] {
  const [name = '', task = '', target = ''] = call.words.map((word) => literalOf(word) ?? '');
  const isWord = (text: string): boolean => /^\w[\w:.-]*$/.test(text) && !/^(node|python3?|bash|sh)$/.test(text);
  const length = CHECKERS.test(name) ? 1 : TAKES_A_NAME.test(task) ? 3 : 2;
  const prefix = [name, task, target].slice(0, length);
  const isTask = (length === 1 || TASK_RUNNERS.test(name)) && prefix.slice(1).every(isWord);
  if (isTask && call.settings.length === 0) return [`Bash(${prefix.join(' ')}:*)`];
  const rule = `Bash(${textOf(call)})`;
  const isExact = !call.fed && call.words.every((word) => literalOf(word) !== undefined) && !/[*\n]/.test(rule);
  // Parentheses in a command must not turn one saved rule into several.
  return isExact && rule.length <= 300 && splitRules(rule).length === 1 ? [rule] : [];
}
