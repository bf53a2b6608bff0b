// From the text of a command or skill to what it says. The two share one format, and both are a `Skill` here.

import type { Effort } from '../../../protocol/choices.ts';
import { headline } from '../../../protocol/format.ts';
import { didYouMean, nearest } from '../../system/spelling.ts';
import { bodyOf } from '../agents/definition.ts';
import type { Field } from '../agents/fields.ts';
import { findFrontmatter } from '../agents/frontmatter.ts';
import { flawOf } from '../agents/read/entries.ts';
import type { Entry } from '../agents/read/entry.ts';
import { readHooks } from '../agents/read/extensions.ts';
import { combineToolLists, readToolLists, type ToolList } from '../agents/read/tools.ts';
import { readValues } from '../agents/read/value.ts';
import type { Hook } from '../hooks/hook.ts';
import { ofPlugin, type Plugin } from '../plugins.ts';
import { guess, type Problem, positionAt, problem } from '../problem.ts';
import type { Source } from '../sources.ts';
import { SKILL_FIELDS, type SkillValues, skillFieldNamed } from './fields.ts';
import { shellCommandsIn } from './template.ts';

export interface SkillOrigin {
  /** From its file or folder, after its plugin and subfolders, as in `kit:git:commit`. */
  readonly name: string;
  /** A skill has a folder of its own, and a command is one file. */
  readonly kind: 'command' | 'skill';
  readonly source: Source['kind'];
  readonly plugin?: Plugin;
  readonly file: string;
}

export interface Skill extends SkillOrigin {
  /** The name in a skill's frontmatter, where that differs. */
  readonly alias?: string;
  readonly description: string;
  readonly whenToUse?: string;
  readonly argumentHint?: string;
  readonly argumentNames: readonly string[];
  readonly body: string;
  readonly userInvocable: boolean;
  readonly modelInvocable: boolean;
  readonly allowedTools: readonly string[];
  readonly disallowedTools: readonly string[];
  readonly model?: string;
  readonly effort?: Effort;
  readonly fork?: { readonly agent: string; readonly background?: boolean };
  readonly hooks: readonly Hook[];
  /** Why it cannot run. */
  readonly fault?: string;
  /** The file as it was read, for the checks. */
  readonly reading: Reading;
}

export interface SkillCall {
  readonly skill: Skill;
  /** All that followed its name. */
  readonly args: string;
}

interface Reading {
  readonly text: string;
  readonly used: Map<string, Entry>;
  readonly toolLists: ToolList[];
  readonly problems: Problem[];
}

/** `unreadable` says why the file gave no text. */
export function parseSkill(text: string, origin: SkillOrigin, unreadable?: string): Skill {
  const frontmatter = findFrontmatter(text);
  const reading: Reading = { text, used: new Map(), toolLists: [], problems: [] };
  const { used, toolLists, problems } = reading;
  const fail = (code: string, message: string, { start, end } = { start: 0, end: 0 }): void => {
    problems.push(problem('error', code, { start, end }, message));
  };
  if (unreadable) fail('unreadable-file', unreadable);
  if (text.includes('\0')) fail('unreadable-file', 'The file is not UTF-8 text. Save it as UTF-8.');
  if (/^\s*---\r(?!\n)/.test(text)) fail('unreadable-file', 'Its lines end in CR alone. Save it with LF or CRLF.');
  if (frontmatter && !frontmatter.closed) fail('unclosed-frontmatter', 'The frontmatter needs a closing `---` line.');

  const hooks: Hook[] = [];
  const pairs = (frontmatter?.closed ? frontmatter.entries : []).flatMap((entry) => {
    const field = skillFieldNamed(entry.key);
    if (field) used.set(field.name, entry);
    else problems.push(...misspeltField(entry));
    return field ? readField(field, entry, origin.file, { ...reading, hooks }) : [];
  });
  // Each value has passed the schema of the field that it is listed under.
  const values = Object.fromEntries(pairs) as SkillValues;
  const body = bodyOf(text, frontmatter);
  if (values.shell === 'powershell' && shellCommandsIn(body).length > 0) {
    fail('claude-code-only', 'Deputy runs `!` lines in bash only.', used.get('shell')?.valueSpan);
  }

  const alias = values.name && origin.name.replace(/[^:]*$/, () => values.name ?? '');
  const allowed = toolLists.flatMap(({ denies, items }) => (denies ? [] : items.map(({ rule }) => rule)));
  const error = problems.find(({ severity }) => severity === 'error');
  return {
    ...origin,
    alias: origin.kind === 'skill' && alias !== origin.name ? alias : undefined,
    description: values.description ?? headline(body.replace(/^#+\s*/, ''), 200),
    whenToUse: values.when_to_use,
    argumentHint: values['argument-hint'],
    argumentNames: [values.arguments ?? []].flat().flatMap((each) => each.match(/[^\s,]+/g) ?? []),
    body,
    userInvocable: values['user-invocable'] ?? true,
    // A value that cannot be read may have meant true.
    modelInvocable: !error && !(values['disable-model-invocation'] ?? used.get('disable-model-invocation')?.source),
    allowedTools: allowed,
    disallowedTools: combineToolLists(toolLists).disallowedTools,
    model: values.model === 'inherit' ? undefined : values.model,
    effort: values.effort,
    fork:
      values.context === 'fork'
        ? { agent: values.agent ?? 'general-purpose', background: values.background }
        : undefined,
    hooks: hooks.map((hook) => ofPlugin(hook, origin.plugin)),
    fault: error && (text ? `Line ${positionAt(text, error.start).line}: ${error.message}` : error.message),
    reading,
  };
}

function readField(
  field: Field,
  entry: Entry,
  file: string,
  { problems, toolLists, hooks }: Reading & { readonly hooks: Hook[] },
): [string, unknown][] {
  const { value } = entry.read();
  // People write a hint as `[file] [line]` and mean the text, whatever YAML makes of the brackets.
  if (field.name === 'argument-hint' && /^[[{<]/.test(entry.source)) return [[field.name, entry.source]];
  problems.push(...flawOf(entry, Boolean(field.limit) || field.name === 'hooks'));
  if (value == null) return [];
  if (field.name === 'hooks') hooks.push(...readHooks(entry, file, problems));
  else if (field.name.endsWith('allowed-tools')) {
    const found: Problem[] = [];
    toolLists.push(...readToolLists(entry, Boolean(field.limit), found));
    // A lost approval only means that the call asks.
    problems.push(...found.map((each): Problem => (field.limit ? each : { ...each, severity: 'warning' })));
  } else return readValues(field, entry, problems);
  return [];
}

/** Other tools add keys of their own, so only a key that is close to a field is reported. */
function misspeltField({ key, keySpan }: Entry): Problem[] {
  const names = SKILL_FIELDS.map(({ name }) => name);
  const meant = key === 'tools' ? 'allowed-tools' : nearest(key, names);
  if (!meant) return [];
  const isLimit = /^(disa|hooks)/.test(meant);
  const message = `\`${key}\` is not a field of a command or skill.${didYouMean(meant)}`;
  return [problem(isLimit ? 'error' : 'warning', 'unknown-field', keySpan, message, guess(keySpan, meant))];
}
