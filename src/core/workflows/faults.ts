// What can be wrong with a workflow that has the right shape.

import * as z from 'zod';
import { activeAgents, findAgent } from '../config/agents/discover.ts';
import type { Config } from '../config/config.ts';
import { ALIAS_NAMES } from '../model/names.ts';
import { messageOf } from '../system/errors.ts';
import { didYouMean, nearest } from '../system/spelling.ts';
import { isRecord } from '../system/values.ts';
import type { Step, Until, Workflow } from './format.ts';
import { commandFault, fill, malformedIn, referencesIn, soleReference } from './template.ts';

export interface Fault {
  readonly path: readonly PropertyKey[];
  readonly code: string;
  readonly message: string;
  /** The part of the value that is at fault. */
  readonly word?: string;
  readonly meant?: string;
}

interface Site {
  readonly config: Config;
  /** The names of the agents that can run. */
  readonly agents: ReadonlySet<string>;
  readonly workflow: Workflow;
  readonly step: Step;
  /** The steps that it needs, directly or not. */
  readonly earlier: ReadonlyMap<string, Step>;
}

export function faultsOf(config: Config, workflow: Workflow): Fault[] {
  const agents = new Set(activeAgents(config).map(({ name }) => name));
  return workflow.steps.flatMap((step, index) => {
    const site = { config, agents, workflow, step, earlier: earlierSteps(workflow, step) };
    const faults = [
      ...orderFaults(site, index),
      ...workFaults(site, step, false),
      ...optionFaults(site),
      ...(step.until ? under('until', workFaults(site, step.until, true)) : []),
    ];
    return under('steps', under(index, faults));
  });
}

function under(key: PropertyKey, faults: Iterable<Fault>): Fault[] {
  return [...faults].map((fault) => ({ ...fault, path: [key, ...fault.path] }));
}

function earlierSteps({ steps }: Workflow, step: Step): Map<string, Step> {
  const byId = new Map(steps.map((each) => [each.id, each]));
  const ids = new Set(step.needs);
  // A loop over a Set also visits the items that are added during it.
  for (const id of ids) for (const needed of byId.get(id)?.needs ?? []) ids.add(needed);
  return new Map([...byId].filter(([id]) => ids.has(id)));
}

function* orderFaults(site: Site, index: number): Generator<Fault> {
  const { workflow, step, earlier } = site;
  const ids = workflow.steps.map(({ id }) => id);
  if (ids.indexOf(step.id) < index)
    yield { path: ['id'], code: 'duplicate-step', message: `Another step is named ${step.id}. Rename one.` };
  for (const word of step.needs.filter((id) => !ids.includes(id))) yield { path: ['needs'], ...notEarlier(site, word) };
  if (earlier.has(step.id)) {
    const circle = [...earlier.values()]
      .filter((other) => earlierSteps(workflow, other).has(step.id))
      .map(({ id }) => id);
    yield {
      path: ['needs'],
      code: 'cycle',
      message: `These steps wait for each other in a cycle: ${circle.join(', ')}. Remove one of their needs.`,
    };
  }
}

function notEarlier({ workflow }: Site, word: string): Omit<Fault, 'path'> {
  const ids = workflow.steps.map(({ id }) => id);
  if (ids.includes(word))
    return {
      code: 'bad-reference',
      word,
      message: `This step may start before ${word} has ended. Add ${word} to its needs.`,
    };
  const meant = nearest(word, ids);
  return { code: 'bad-reference', word, meant, message: `There is no step named ${word}.${didYouMean(meant)}` };
}

function* workFaults(site: Site, work: Step | Until, isCheck: boolean): Generator<Fault> {
  const incomplete = (message: string): Fault => ({ path: [], code: 'incomplete-step', message });
  if ((work.agent === undefined) === (work.run === undefined)) yield incomplete('Give either `agent` or `run`.');
  else if (work.agent !== undefined && work.prompt === undefined) yield incomplete('An agent needs a `prompt`.');
  for (const key of ['agent', 'prompt', 'model', 'run'] as const) {
    const faults = referencesIn(work[key] ?? '').flatMap((path) => referenceFault(site, path, isCheck) ?? []);
    for (const word of malformedIn(work[key] ?? '')) {
      const message = `${word} is no reference. Write names with dots between them, as in {{steps.ID.output.files.0}}.`;
      faults.push({ code: 'bad-reference', word, message });
    }
    yield* faults.map((fault) => ({ ...fault, path: [key] }));
    if (key === 'agent' && work.agent !== undefined && faults.length === 0) yield* agentFaults(site, work.agent);
    if (key === 'model' && work.model !== undefined && faults.length === 0)
      yield* knownValues(site.step, work.model).flatMap((name) => modelFault(name) ?? []);
  }
  const message = commandFault(work.run ?? '');
  if (message) yield { path: ['run'], code: 'unsafe-command', message };
  const forAgents = ['prompt', 'model', 'effort', 'output', 'isolation', 'until', 'judge', 'failOn'];
  for (const key of work.run === undefined ? ['timeout'] : forAgents) {
    if (key in work)
      yield {
        path: [key],
        code: 'misplaced-key',
        message: `\`${key}\` does not go with \`${work.run === undefined ? 'agent' : 'run'}\`.`,
      };
  }
}

function referenceFault(site: Site, path: string, isCheck: boolean): Omit<Fault, 'path'> | undefined {
  const { workflow, step, earlier } = site;
  const [root, name = '', part, ...rest] = path.split('.');
  const bad = (message: string, word = path, meant?: string): Omit<Fault, 'path'> => ({
    code: 'bad-reference',
    message,
    word,
    meant,
  });
  switch (root) {
    case 'item': {
      if (step.forEach === undefined) return bad('{{item}} needs a `forEach` on its step.');
      const lacks =
        name && Array.isArray(step.forEach) && step.forEach.some((item) => !Object.hasOwn(Object(item), name));
      return lacks ? bad(`Not every item has a "${name}".`) : undefined;
    }
    case 'result':
      return isCheck && !name ? undefined : bad('{{result}} is what `until` checks, and belongs only there.');
    case 'inputs': {
      const meant = nearest(name, Object.keys(workflow.inputs));
      const known = Object.hasOwn(workflow.inputs, name) && part === undefined;
      return known
        ? undefined
        : bad(`There is no input named "${name}".${didYouMean(meant) || ' Add it to `inputs`.'}`, name, meant);
    }
    case 'steps': {
      const other = earlier.get(name);
      if (!other) return notEarlier(site, name);
      if (part === 'output' && !other.output && !other.judge) return bad(`${name} declares no \`output\`.`);
      if (part === 'output')
        return undeclared(other.forEach ? { type: 'array', items: other.output } : other.output, rest);
      return part === 'result' && rest.length === 0
        ? undefined
        : bad(`Write {{steps.${name}.result}} or {{steps.${name}.output}}.`);
    }
    default:
      return bad(`{{${path}}} is not one of inputs, steps and item. For the braces themselves, write \\{{${path}}}.`);
  }
}

/** The first of these keys that an output's schema has no place for. */
function undeclared(schema: unknown, [word, ...rest]: readonly string[]): Omit<Fault, 'path'> | undefined {
  if (word === undefined || !isRecord(schema)) return undefined;
  const code = 'bad-reference';
  if (schema.type === 'array') {
    if (/^\d+$/.test(word)) return undeclared(schema.items, rest);
    return {
      code,
      word,
      message: `This output is a list, so it has no "${word}". Give an index, or use the whole list.`,
    };
  }
  if (!isRecord(schema.properties)) return undefined;
  if (Object.hasOwn(schema.properties, word)) return undeclared(schema.properties[word], rest);
  const meant = nearest(word, Object.keys(schema.properties));
  return { code, word, meant, message: `The output's schema has no property "${word}".${didYouMean(meant)}` };
}

/** What a text comes to for each item. Nothing, if it depends on an input or a result: the run checks those. */
function knownValues({ forEach }: Step, text: string): string[] {
  const references = referencesIn(text);
  const fromList = Array.isArray(forEach) && references.every((path) => path.split('.')[0] === 'item');
  if (references.length > 0 && !fromList) return [];
  return [...new Set((Array.isArray(forEach) ? forEach : [undefined]).map((item) => fill(text, { item })))];
}

/** Any name may be one of a server's own, so only a slip in an alias is refused. */
export function modelFault(word: string): Fault | undefined {
  const meant = /^[a-z]+$/i.test(word) ? nearest(word, [...ALIAS_NAMES, 'inherit']) : undefined;
  if (meant === undefined || meant === word.toLowerCase()) return undefined;
  const message = `There is no model named ${word}.${didYouMean(meant)}`;
  return { path: ['model'], code: 'unknown-model', word, meant, message };
}

function* agentFaults({ config, agents, step }: Site, agent: string): Generator<Fault> {
  for (const name of knownValues(step, agent)) {
    try {
      if (!agents.has(name)) findAgent(config, name);
    } catch (error) {
      yield { path: ['agent'], code: 'unknown-agent', message: messageOf(error) };
    }
  }
}

function* optionFaults(site: Site): Generator<Fault> {
  const { step, earlier } = site;
  const misuse = (key: string, message: string): Fault => ({ path: [key], code: 'misplaced-key', message });
  for (const key of ['in', 'judge'] as const) {
    const id = step[key];
    if (id === undefined) continue;
    const other = earlier.get(id);
    if (!other) yield { path: [key], ...notEarlier(site, id) };
    else if (key === 'judge' && other.forEach === undefined)
      yield misuse(key, `${id} has no \`forEach\`, so it has no candidates.`);
    else if (key === 'in' && other.forEach !== undefined)
      yield misuse(key, `${id} has a worktree for each item. Name a step that has one.`);
    else if (key === 'in' && !other.isolation && !other.in && !other.judge)
      yield misuse(key, `${id} has no worktree. Give it \`isolation: worktree\`.`);
  }
  if (step.in && step.isolation) yield misuse('in', 'Give either `in` or `isolation`.');
  if (step.judge && (step.forEach ?? step.output ?? step.until))
    yield misuse('judge', '`judge` does not go with `forEach`, `output` or `until`.');
  if (step.until?.first && step.isolation)
    yield misuse('isolation', 'A check that comes first cannot look at a worktree that is not made yet.');

  const { forEach } = step;
  const source = typeof forEach === 'string' ? forEach : forEach && 'glob' in forEach ? forEach.glob : '';
  if (typeof forEach === 'string' && !soleReference(forEach))
    yield misuse('forEach', 'Give a list, `{ glob: … }`, or one reference.');
  const withoutItem = { ...site, step: { ...step, forEach: undefined } };
  for (const path of referencesIn(source)) {
    const fault = referenceFault(withoutItem, path, false);
    if (fault) yield { ...fault, path: ['forEach'] };
  }
  try {
    if (typeof step.output === 'object') z.fromJSONSchema(step.output);
  } catch (error) {
    yield {
      path: ['output'],
      code: 'bad-schema',
      message: `This is not a JSON schema that Deputy can use: ${messageOf(error)}`,
    };
  }
  if (
    typeof step.output === 'object' &&
    !['type', 'enum', 'const', 'anyOf', 'oneOf', 'allOf', '$ref'].some((key) => key in Object(step.output))
  ) {
    yield {
      path: ['output'],
      code: 'bad-schema',
      message: 'This schema would accept anything. Write it as `{ type: object, properties: …, required: … }`.',
    };
  }
}
