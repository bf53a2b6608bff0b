// From the text of one of a case's files to its contents, or its problems. Nothing here reads a file.
import type * as z from 'zod';
import { bodyOf } from '../config/agents/definition.ts';
import { findFrontmatter } from '../config/agents/frontmatter.ts';
import type { Entry, Path } from '../config/agents/read/entry.ts';
import { yamlEntries } from '../config/agents/read/yaml-entries.ts';
import { guess, type Problem, problem, type Span } from '../config/problem.ts';
import { didYouMean, nearest } from '../system/spelling.ts';
import { recordOf } from '../system/values.ts';
import { type Contents, DEPUTY_GRADERS, type FileKind, GRADERS, SCHEMAS } from './format.ts';
import { termsAt } from './terms.ts';

export interface Parsed<Kind extends FileKind> {
  /** Absent when there is an error. */
  readonly contents?: Contents<Kind>;
  /** What follows the frontmatter. */
  readonly body: string;
  readonly problems: readonly Problem[];
  locate(path: Path, part?: 'key'): Span;
}

const START: Span = { start: 0, end: 0 };
/** The option that a grader's body stands for. */
const BODY_KEYS = new Map([
  ['regex', 'pattern'],
  ['llm', 'criteria'],
  ['baseline', 'criteria'],
]);

export function parseCaseFile<Kind extends FileKind>(kind: Kind, text: string): Parsed<Kind> {
  const isYaml = kind === 'case' || kind === 'deputy';
  // Text copied from a web page may have a no-break space after a key. Every offset stays as it was.
  const plain = text.replace(/^([ -]*\w+:)\u00a0/gm, '$1 ');
  const frontmatter = isYaml ? undefined : findFrontmatter(plain);
  const start = text.startsWith('\uFEFF') ? 1 : 0;
  const entries = isYaml ? yamlEntries(plain.slice(start), start) : (frontmatter?.entries ?? []);
  const body = isYaml ? '' : bodyOf(text, frontmatter);
  const locate: Parsed<Kind>['locate'] = ([key, ...rest], part) => {
    const entry = entries.find((each) => each.key === key);
    return (part && rest.length === 0 ? entry?.keySpan : entry?.locate(rest, part)) ?? START;
  };
  const refuse = (problems: readonly Problem[]): Parsed<Kind> => ({ body, problems, locate });

  if (/\0|\r(?!\n)/.test(text)) {
    return refuse([problem('error', 'not-text', START, 'Save the file as UTF-8, with LF or CRLF line ends.')]);
  }
  if (frontmatter?.closed === false) {
    return refuse([problem('error', 'unclosed-frontmatter', START, 'The frontmatter needs a closing `---` line.')]);
  }
  const flaws = entries.flatMap((entry) => flawOf(entry, entries) ?? []);
  if (kind !== 'prompt') flaws.push(...cutValues(text, entries));
  if (flaws.length > 0) return refuse(flaws);

  // A key with no value is one that was left for later.
  const given = entries.map((entry) => [entry.key, entry.read().value] as const).filter(([, value]) => value != null);
  const data: Record<string, unknown> = Object.fromEntries(given);
  const bodyKey = kind === 'grader' ? BODY_KEYS.get(String(data.type)) : undefined;
  if (bodyKey && body) data[bodyKey] ??= body;
  const { data: contents, error } = SCHEMAS[kind].safeParse(data);
  if (error) return refuse(error.issues.flatMap((issue) => problemsOf(kind, issue, data, locate)));
  return { contents: contents as Contents<Kind>, body, problems: [], locate };
}

function flawOf(entry: Entry, entries: readonly Entry[]): Problem | undefined {
  const { key, keySpan, valueSpan } = entry;
  if (key === '') return problem('error', 'invalid-yaml', keySpan, 'Write each setting as `key: value`.');
  if (entries.find((each) => each.key === key) !== entry) {
    return problem('error', 'duplicate-key', keySpan, `\`${key}\` is given twice. Remove one.`);
  }
  const { value, flaw } = entry.read();
  return flaw && value === undefined ? problem('error', flaw.code, valueSpan, flaw.message) : undefined;
}

/** As in `pattern: issue #12`, where YAML would drop the number and the grader would pass too easily. */
function cutValues(text: string, entries: readonly Entry[]): Problem[] {
  return entries.flatMap(({ key, span }) => {
    const lines = key === 'files' || key === 'changes' ? '' : text.slice(span.start, span.end);
    return [
      ...lines.matchAll(/^([ \t-]*(?:pattern|input_match|match|criteria|prompt|run): +[^\s"'|>#][^\n#]* )#\S/gm),
    ].map((found) => {
      const start = span.start + found.index + (found[1]?.length ?? 0);
      return problem(
        'error',
        'comment-cuts-text',
        { start, end: start + 2 },
        'YAML drops the rest of this line as a comment. Put quotes around the value.',
      );
    });
  });
}

function problemsOf(
  kind: FileKind,
  issue: z.core.$ZodIssue,
  data: unknown,
  locate: Parsed<FileKind>['locate'],
): Problem[] {
  const path = issue.path.filter((step) => typeof step !== 'symbol');
  const valueAt = (steps: Path): unknown => steps.reduce((holder, step) => Object(holder)[step], data);
  const keys = path.filter((step) => typeof step === 'string');
  if (issue.code === 'unrecognized_keys') {
    const known = termsAt(kind, keys, String(recordOf(valueAt(path)).type)).map(({ name }) => name);
    return issue.keys.map((word) => {
      const [span, meant] = [locate([...path, word], 'key'), nearest(word, known)];
      const advice = kind === 'prompt' && word in SCHEMAS.deputy.shape ? ' Move it to deputy.yaml.' : didYouMean(meant);
      const message = `There is no key "${word}" here.${advice || ` The keys are ${known.join(', ')}.`}`;
      return problem('error', 'unknown-key', span, message, guess(span, meant));
    });
  }
  const [key = 'file', value] = [keys.at(-1), valueAt(path)];
  if (value === undefined)
    return [problem('error', 'missing-key', locate(path.slice(0, -1)), `\`${key}\` is missing.`)];
  const span = locate(path);
  if (key !== 'type' || kind === 'mock' || typeof value !== 'string') {
    return [problem('error', 'bad-value', span, `\`${key}\`: ${issue.message}.`)];
  }
  const types = (kind === 'deputy' ? DEPUTY_GRADERS : GRADERS).map(({ shape }) => shape.type.value);
  const meant = nearest(value, types);
  const message = DEPUTY_GRADERS.some(({ shape }) => shape.type.value === value)
    ? `Claude Code has no ${value} grader. Move it to \`graders\` in deputy.yaml.`
    : `There is no grader "${value}".${didYouMean(meant) || ` The types are ${types.join(', ')}.`}`;
  return [problem('error', 'bad-value', span, message, guess(span, meant))];
}
