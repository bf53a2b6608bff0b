// How `Bash(…)` rules match one simple command, and which rule to offer for it.
import { matchesWildcards, namesTool, type Rule, splitRules } from '../../config/rules.ts';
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
  const prefix = pattern.slice(0, -2).trimEnd();
  return /[: ]\*$/.test(pattern) ? [prefix, `${prefix} *`] : [pattern];
}

type RuleTest = (rule: Rule) => boolean;

/** Gives a test of whether a `Bash` rule matches one of these texts. */
export function matching(...texts: readonly string[]): RuleTest {
  const lines = [...new Set(texts)].map((text) => text.trim().replace(/\s+/g, ' '));
  return (rule) =>
    namesTool(rule, 'Bash') &&
    patternsOf(rule.spec ?? '*').some((pattern) => lines.some((line) => matchesWildcards(pattern, line)));
}

/** The command as it was typed, without its redirects. */
export function commandText({ settings, words }: Invocation): string {
  return [...settings, ...words.map((word) => word.source)].join(' ');
}

/** For rules that permit: the command as typed, or without quotes that change nothing. */
export function permitting(call: Invocation): RuleTest {
  if (call.words[0]?.pieces.some((piece) => piece.kind === 'unknown'))
    return (rule) => namesTool(rule, 'Bash') && rule.spec === undefined;
  const unquoted = call.words.map((word) => /^\S+$/.exec(literalOf(word) ?? '')?.[0] ?? word.source);
  const texts = [commandText(call), [...call.settings, ...unquoted].join(' ')];
  return matching(...texts.map((text) => (call.fed ? `${text} \0` : text)));
}

/** For rules that restrict: every way of spelling the command. */
export function restricting(call: Invocation, argv: readonly Arg[]): RuleTest {
  const typed = matching(commandText(call));
  const spelt = matching(...spellingsOf(argv).map((args) => args.map((arg) => arg ?? '\0').join(' ')));
  return (rule) => typed(rule) || spelt({ ...rule, spec: rule.spec?.replace(/["']/g, '') });
}

/** Whether a rule could match once the unknown arguments are known. */
export function perhapsRestricting(argv: readonly Arg[]): RuleTest {
  const beginnings = spellingsOf(argv)
    .filter((args) => args.includes(undefined))
    .map((args) => [...args.slice(0, args.indexOf(undefined)), ''].join(' '));
  return (rule) => {
    const [start = '', ...wildcards] =
      patternsOf(rule.spec ?? '*')
        .at(-1)
        ?.split('*') ?? [];
    const fits = (known: string): boolean =>
      `${start} `.startsWith(known) || (wildcards.length > 0 && known.startsWith(start));
    return namesTool(rule, 'Bash') && beginnings.some(fits);
  };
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
  const rule = `Bash(${commandText(call)})`;
  const isExact = !call.fed && call.words.every((word) => literalOf(word) !== undefined) && !/[*\n]/.test(rule);
  // Parentheses in a command must not turn one saved rule into several.
  return isExact && rule.length <= 300 && splitRules(rule).length === 1 ? [rule] : [];
}
