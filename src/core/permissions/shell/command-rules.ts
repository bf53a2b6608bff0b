// How `Bash(…)` rules match one simple command.
import { matchesWildcards, namesTool, type Rule } from '../../config/rules.ts';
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
