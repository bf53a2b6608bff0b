import { didYouMean, folded, nearest } from '../../../system/spelling.ts';
import { isRecord } from '../../../system/values.ts';
import { guess, type Problem, problem, safeFix } from '../../problem.ts';
import type { Field } from '../fields.ts';
import { type Entry, type Path, spanOfWord } from './entry.ts';

const BOOLEANS = new Map(Object.entries({ yes: 'true', on: 'true', no: 'false', off: 'false' }));

/** The valid values in an entry, by the name of their field. What is invalid is reported and left out. */
export function readValues(field: Field, entry: Entry, problems: Problem[], path: Path = []): [string, unknown][] {
  const value = path.reduce((holder, key) => (isRecord(holder) ? holder[key] : undefined), entry.read().value);
  if (field.children && isRecord(value)) {
    const { children } = field;
    return Object.keys(value).flatMap((key) => {
      const child = children.find(({ name }) => name === key);
      if (child) return readValues(child, entry, problems, [key]);
      const meant = nearest(
        key,
        children.map(({ name }) => name),
      );
      const span = entry.locate([key], 'key');
      const severity = meant ? (field.limit ? 'error' : 'warning') : 'info';
      const message = `\`${field.name}\` has no field \`${key}\`.${didYouMean(meant)}`;
      problems.push(problem(severity, 'unknown-field', span, message, guess(span, meant)));
      return [];
    });
  }

  const word = typeof value === 'object' || value === undefined ? undefined : `${value as string}`.trim();
  const choices = field.values?.map((choice) => choice.value) ?? [];
  const plain = folded(word ?? '');
  const choice = choices.find((each) => folded(each) === plain || each === BOOLEANS.get(plain));
  const readings = [choice ?? value, choice && choice === 'true', word, word && Number(word)];
  const valid = firstValid(field, choice === 'true' || choice === 'false' ? readings.slice(1) : readings);
  if (valid !== undefined && (choice === undefined || choice === word)) return [[field.valueKey ?? field.name, valid]];

  const span = value == null ? entry.keySpan : path.length > 0 ? entry.locate(path) : spanOfWord(entry, word ?? '');
  if (choice !== undefined) {
    const message = `Claude Code knows this value only as ${choice}. Deputy reads it so.`;
    const edit = span === entry.valueSpan ? entry.rewrite({ [entry.key]: valid }) : { ...span, text: choice };
    problems.push(problem('warning', 'value-spelling', span, message, safeFix(`Change to ${choice}`, edit)));
    return [[field.valueKey ?? field.name, valid]];
  }
  const isFatal = field.required || (field.limit && (value != null || entry.source !== ''));
  const meant = word === undefined ? undefined : nearest(word, choices);
  const comment = entry.source.startsWith('#') ? ' In YAML, "#" starts a comment, so it is empty.' : '';
  const message = `\`${field.name}\` must be ${field.expects}.${comment}${didYouMean(meant)}`;
  const offers = meant || value == null ? [meant] : choices.filter((each) => each !== 'bypassPermissions');
  const fixes = offers.map((offer) => guess(span, offer));
  problems.push(problem(isFatal ? 'error' : 'warning', 'invalid-value', span, message, ...fixes));
  return [];
}

function firstValid(field: Field, readings: readonly unknown[]): unknown {
  for (const reading of readings) {
    const { success, data } = field.schema.safeParse(reading);
    if (success) return data;
  }
  return undefined;
}
