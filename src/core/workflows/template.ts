// `{{a.b}}` in a workflow's texts. Each text is filled in one pass, so a value is never expanded again.
import { UserError } from '../system/errors.ts';
import { isRecord } from '../system/values.ts';

const REFERENCE = /(\\?)\{\{\s*([\p{L}\p{N}_.-]+)\s*\}\}/gu;

export type Values = Readonly<Record<string, unknown>>;

export function referencesIn(text: string): string[] {
  return [...text.matchAll(REFERENCE)].flatMap(([, escaped, path = '']) => (escaped ? [] : path));
}

/**
 * Text that looks like a reference but is not valid, such as `{{inputs.a | trim}}`. It would reach the model
 * unchanged.
 */
export function malformedIn(text: string): string[] {
  return text.replace(REFERENCE, '').match(/(?<!\\)\{\{\s*(?:inputs|steps|item)\b[^{}\n]{0,60}\}{0,2}/g) ?? [];
}

/** The path, when the text is one reference and nothing else. */
export function soleReference(text: string): string | undefined {
  return text.replace(REFERENCE, '').trim() === '' && referencesIn(text).length === 1
    ? referencesIn(text)[0]
    : undefined;
}

export function lookUp(values: Values, path: string): unknown {
  return path.split('.').reduce<unknown>((value, key) => {
    if ((isRecord(value) || Array.isArray(value)) && Object.hasOwn(value, key)) return (value as Values)[key];
    throw new UserError(`{{${path}}} has no value, since there is no "${key}".`);
  }, values);
}

export function asText(value: unknown): string {
  return typeof value === 'string' ? value : (JSON.stringify(value, null, 2) ?? '');
}

export function fill(text: string, values: Values, shape = (value: string, _offset: number): string => value): string {
  return text.replace(REFERENCE, (whole: string, escaped: string, path: string, offset: number) =>
    escaped ? whole.slice(1) : shape(asText(lookUp(values, path)), offset),
  );
}

/** Shell syntax inside which quoting does not keep a value as text. */
const SECOND_READING = /\$[({['"]|\$\{\{|`|<<|\(\(|\[\[|(^|\s)#|\b(eval|let|trap)\b|sh\s+(-\w+\s+)*-\w*c\b/;

export function commandFault(command: string): string | undefined {
  const found = referencesIn(command).length > 0 ? SECOND_READING.exec(command) : null;
  if (!found) return undefined;
  return `A command with {{…}} cannot also use ${found[0].trim()}, where the shell would read the value as code. Move that part to a script, and pass the value as its argument.`;
}

/** Each value stays text within one word. A command that is one reference, such as `npm test`, is split into words. */
export function fillCommand(command: string, values: Values): string {
  const quoted = (value: string): string => `'${value.replaceAll("'", "'\\''")}'`;
  const word = (value: string): string => (/^[\w./:@+-]+$/.test(value) ? value : quoted(value));
  if (soleReference(command)) return wordsOf(fill(command, values).trim()).map(word).join(' ');
  return fill(command, values, (value, offset) => {
    const open = openQuote(command.slice(0, offset));
    return `${open}${quoted(value)}${open}`;
  });
}

/** Shell syntax is refused: as mere words, `lint && test` would pass without the tests having run. */
function wordsOf(command: string): string[] {
  const QUOTED = /"[^"]*"|'[^']*'/g;
  const [syntax] = /[|&;<>$`()"'\n]+|^\w+=/.exec(command.replace(QUOTED, '')) ?? [];
  if (command === '') throw new UserError('The command is empty, and would accept anything. Give one.');
  if (syntax === undefined) {
    return (command.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).map((word) =>
      word.replace(QUOTED, (part) => part.slice(1, -1)),
    );
  }
  throw new UserError(
    `A command that is given as a value is one program with its arguments, so \`${command}\` cannot use ${JSON.stringify(syntax)}. Put it in a script, or in the workflow file itself.`,
  );
}

/** The quotation mark that is open at the end of some shell text, if any. */
function openQuote(text: string): string {
  let open = '';
  for (let index = 0; index < text.length; index++) {
    const character = text.charAt(index);
    if (character === '\\' && open !== "'") index++;
    else if (character === open) open = '';
    else if (!open && (character === '"' || character === "'")) open = character;
  }
  return open;
}
