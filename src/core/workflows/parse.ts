import { type Document, isMap, isNode, isScalar } from 'yaml';
import type * as z from 'zod';
import type { Config } from '../config/config.ts';
import { guess, type Problem, problem, type Span } from '../config/problem.ts';
import { didYouMean, nearest } from '../system/spelling.ts';
import { type Fault, faultsOf } from './faults.ts';
import { type Workflow, workflowSchema } from './format.ts';
import { QUOTE_IT, readYaml } from './yaml.ts';

export interface Parsed {
  /** Present when the file has the right shape, even if there are problems. */
  readonly workflow?: Workflow;
  readonly problems: readonly Problem[];
}

export function parseWorkflow(config: Config, text: string): Parsed {
  const read = readYaml(text);
  if ('refusal' in read) return { problems: [read.refusal] };
  const { document, data } = read;
  const { data: workflow, error: misfit } = workflowSchema.safeParse(data);
  const faults = workflow ? faultsOf(config, workflow) : misfit.issues.flatMap((issue) => shapeFaults(issue, document));
  const problems = faults.map((fault) => {
    const span = spanOf(document, text, fault);
    const exact = text.slice(span.start, span.end) === fault.word;
    return problem('error', fault.code, span, fault.message, exact ? guess(span, fault.meant) : undefined);
  });
  return { workflow, problems: problems.sort((a, b) => a.start - b.start) };
}

const stepShape = workflowSchema.shape.steps.element.shape;
const KEYS = [workflowSchema.shape, stepShape, stepShape.until.unwrap().shape].flatMap(Object.keys);

function shapeFaults(issue: z.core.$ZodIssue, document: Document): Fault[] {
  const { path } = issue;
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((word) => {
      const meant = nearest(
        word,
        [...KEYS, 'default'].filter((key) => key !== word),
      );
      return {
        path: [...path, word],
        code: 'unknown-key',
        word,
        meant,
        message: `There is no key "${word}" here.${didYouMean(meant)}`,
      };
    });
  }
  const key = String(path.findLast((part) => typeof part === 'string') ?? 'workflow');
  const node = document.getIn(path, true);
  if (node === undefined) return [{ path, code: 'missing-key', message: `\`${key}\` is missing.` }];
  if (isScalar(node) && node.value === null) {
    return [{ path, code: 'bad-value', message: `\`${key}\` is empty. Give it a value, or remove it.` }];
  }
  const unquoted = isMap(node) && isMap(node.items[0]?.key);
  return [{ path, code: 'bad-value', message: unquoted ? QUOTE_IT : `\`${key}\`: ${issue.message}.` }];
}

/** The faulty word, else the value, else the first line of the nearest thing around it. */
function spanOf(document: Document, text: string, fault: Fault): Span {
  for (let { path } = fault; ; path = path.slice(0, -1)) {
    const parent = document.getIn(path.slice(0, -1), true);
    const pair = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))
      : undefined;
    const node = fault.code === 'unknown-key' ? pair?.key : document.getIn(path, true);
    if (isNode(node) && node.range) {
      const [start, end] = node.range;
      const source = text.slice(start, end);
      const at = fault.word ? wordIn(source, fault.word) : -1;
      if (fault.word && at >= 0) return { start: start + at, end: start + at + fault.word.length };
      return { start, end: start + (/^.*/.exec(source)?.[0].length ?? 0) };
    }
    if (path.length === 0) return { start: 0, end: 0 };
  }
}

/** In a text with references the word is looked for inside them, since the prose may use it too. */
function wordIn(source: string, word: string): number {
  const reference = [...source.matchAll(/\{\{[^{}]*\}\}/g)].find(([found]) => found.includes(word));
  return source.indexOf(word, reference?.index);
}

export function checkWorkflowText(config: Config, text: string): readonly Problem[] {
  return parseWorkflow(config, text).problems;
}
