// The value of one frontmatter entry: what strict YAML makes of it or, where that fails, what its writer plainly meant.
import { parseDocument } from 'yaml';
import { messageOf } from '../../../system/errors.ts';
import { isRecord } from '../../../system/values.ts';
import { splitRules } from '../../rules.ts';
import { fieldNamed } from '../fields.ts';
import type { Entry, Flaw } from './entry.ts';
import { simpleValue } from './simple-value.ts';

type ParsedValue = ReturnType<Entry['read']>;
type Written = Pick<Entry, 'key' | 'valueSpan' | 'source'>;

export function parseStrictly(yaml: string): { readonly value?: unknown; readonly error?: string } {
  const document = parseDocument(yaml, { prettyErrors: false, logLevel: 'silent' });
  // A warning, such as that of the unknown tag in `!Bash`, means that something was dropped.
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) return { error: fault.message };
  try {
    return { value: document.toJS() };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

/** `gap` is what stands between the colon and the value, and `newline` is the file's line ending. */
export function readYamlValue(written: Written, gap: string, newline: string): ParsedValue {
  const { source, valueSpan } = written;
  const field = fieldNamed(written.key);
  const repaired = (value: unknown, message: string, title: string, text: string, code?: Flaw['code']): ParsedValue => {
    const repair = { start: valueSpan.start - gap.length, end: valueSpan.end, text, title };
    return { value, flaw: { code: code ?? 'invalid-yaml', message, repair } };
  };
  const asProse = (message: string, code?: Flaw['code']): ParsedValue => {
    const value = proseOf(source);
    if (!value.includes('\n')) return repaired(value, message, 'Put it in quotes', ` ${JSON.stringify(value)}`, code);
    const lines = value.split('\n').map((line) => line && `  ${line}`);
    return repaired(value, message, 'Rewrite it as a block scalar', [' |-', ...lines].join(newline), code);
  };

  if (field?.prose && !/^["'|>]/.test(source)) {
    if (/^.*?(?:^|[ \t])#(.?)/.exec(source)?.[1]?.trim()) {
      const message = 'In YAML, " #" starts a comment, so Claude Code loses the rest of this text. Deputy keeps it.';
      return asProse(message, 'comment-cuts-text');
    }
    if (/^[^#\n]*: /.test(source)) return asProse('Text that contains ": " is not valid YAML without quotes.');
  }
  if (gap === '' && source !== '') {
    const { value, flaw } = readYamlValue(written, ' ', newline);
    if (flaw && !flaw.repair) return { flaw };
    return repaired(value, 'YAML needs a space after the colon.', 'Add the space', flaw?.repair?.text ?? ` ${source}`);
  }

  const strict = valueAfterColon(gap + source);
  const invalid = `This is not valid YAML: ${strict.error ?? 'it is not read as text'}.`;
  if (field?.prose && (strict.error || (typeof strict.value === 'object' && strict.value !== null))) {
    const unindented = 'The lines that continue this text are not indented, so Claude Code does not load the agent.';
    return asProse(/\n\S/.test(source) ? unindented : invalid);
  }
  if (!strict.error) return strict;

  if (gap.includes('\n') || (/^[[{]/.test(source) && source.includes('\n'))) {
    const text = (gap + source).replace(/\n[ \t]*(?=\S)/g, (indent) => `${indent.replaceAll('\t', '  ')}  `);
    const indented = valueAfterColon(text);
    if (!indented.error) return repaired(indented.value, invalid, 'Indent it with spaces', text);
  }
  if (!(gap + source).includes('\n') && !source.startsWith('{')) {
    const line = source.slice(0, source.search(/\s#\s|$/)).trimEnd();
    const comment = source.slice(line.length);
    const value = field?.schema.safeParse([]).success ? listOf(line) : line;
    return repaired(value, invalid, 'Put it in quotes', ` ${JSON.stringify(value)}${comment}`);
  }
  return { flaw: { code: 'invalid-yaml', message: invalid } };
}

function valueAfterColon(text: string): ReturnType<typeof parseStrictly> {
  const simple = simpleValue(text.replaceAll('\r\n', '\n'));
  if (simple !== undefined) return { value: simple };
  const { value, error } = parseStrictly(`key:${text}\n`);
  if (isRecord(value) && Object.keys(value).length === 1) return { value: value.key };
  return { error: error ?? 'another key starts inside the value' };
}

/** The text as a person reads it. Agents that a model wrote often have `\n` where a line should end. */
function proseOf(source: string): string {
  const indent = /\n([ \t]*)\S/.exec(source)?.[1]?.length ?? 0;
  return source
    .replace(/^[|>][-+]?[ \t]*(?=\r?\n)/, '')
    .replace(/^(["'])(.*)\1$/s, '$2')
    .replace(new RegExp(`\\r?\\n[ \\t]{0,${indent}}`, 'g'), '\n')
    .replaceAll('\\n', '\n')
    .split('\n')
    .map((line) => line.trimEnd())
    .join('\n')
    .trim();
}

/** The names in a line such as `*`, `"Read", "Grep"` or `[Read, Grep`. */
function listOf(line: string): string[] {
  return splitRules(line.replace(/^\[|\]$/g, '')).map((item) => item.replace(/^["']|["']$/g, ''));
}
