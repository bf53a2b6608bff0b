// Routing: which agent the main model chooses for a request, and a description that makes it choose better.
import { readFileSync } from 'node:fs';
import { textOf } from '../../protocol/wire.ts';
import { activeAgents, findAgent } from '../config/agents/discover.ts';
import { fieldNamed } from '../config/agents/fields.ts';
import { findFrontmatter } from '../config/agents/frontmatter.ts';
import type { Config } from '../config/config.ts';
import { applyEdits } from '../config/problem.ts';
import type { Orchestration } from '../runs/conversation/orchestration.ts';
import { UserError } from '../system/errors.ts';
import { clip } from '../system/text.ts';
import type { AttemptResult, Job } from './attempt.ts';
import { BYPASSES_ROUTING, NOT_ROUTED, type TestCase } from './cases.ts';
import type { Plan } from './plan.ts';
import instructions from './prompts/improve.md';

const HELD_BACK = 0.4;

export interface Proposal {
  readonly description: string;
  readonly file: string;
  /** The agent's file with that description. */
  readonly text: string;
}

/** A case that only asks which agent a request goes to. */
export function routingQuestion({ workspace: { root } }: Config, prompt: string): TestCase {
  if (!prompt.trim()) throw new UserError('The request is empty.');
  if (BYPASSES_ROUTING.test(prompt)) throw new UserError(NOT_ROUTED);
  const blank = { tags: [], graders: [], addDirs: [], setup: {}, mockExpectations: {}, isPlain: false };
  return {
    ...blank,
    name: 'routing',
    folder: root,
    file: root,
    line: 1,
    prompt,
    runs: 1,
    timeoutSeconds: 600,
    shouldTrigger: false,
  };
}

export function routingCases(cases: readonly TestCase[]): TestCase[] {
  return cases.filter(({ shouldTrigger }) => shouldTrigger !== undefined);
}

/** Turns a plan into one that rewrites an agent's description, and scores that on routing cases which are held back. */
export function improvementPlan(config: Config, plan: Plan, name: string): Plan {
  const { file, source } = findAgent(config, name);
  if (!file?.endsWith('.md') || source === 'plugin' || source === 'managed') {
    throw new UserError(`${name} has no agent file of yours. Copy it to the project first.`);
  }
  const kinds = [true, false].map((wanted) =>
    plan.cases.filter(({ agent, shouldTrigger }) => agent === name && shouldTrigger === wanted),
  );
  if (kinds.some(({ length }) => length < 2)) {
    const [yes, no] = kinds.map(({ length }) => length);
    throw new UserError(
      `${name} needs at least 2 routing cases that should trigger it and 2 that should not, and has ${yes} and ${no}. Save more first.`,
    );
  }
  // Spread evenly over each kind, and the same every time, so that a held-back case is never shown in a later try.
  const isHeldBack = (index: number): boolean => Math.ceil((index + 1) * HELD_BACK) > Math.ceil(index * HELD_BACK);
  const [cases = [], training = []] = [true, false].map((held) =>
    kinds.flatMap((kind) => kind.filter((_, index) => isHeldBack(index) === held)),
  );
  const model = plan.variants[0]?.model;
  return {
    ...plan,
    cases,
    variants: [
      { label: 'proposed', model },
      { label: 'current', model, isBaseline: true },
    ],
    improve: {
      agent: name,
      file,
      text: readFileSync(file, 'utf8'),
      training: training.map((each) => ({ ...each, model: model ?? each.model })),
    },
  };
}

export function proposeDescription(
  orchestration: Orchestration,
  { agent: name, file, text, training }: NonNullable<Plan['improve']>,
  jobs: readonly Job[],
  results: readonly AttemptResult[],
): Promise<Proposal> {
  return orchestration.once('proposal', async () => {
    const config = orchestration.context.config();
    const others = activeAgents(config).filter((agent) => agent.name !== name);
    const requests = training.map((testCase) => {
      const right = results.filter(({ score }, index) => jobs[index]?.testCase === testCase && score === 1).length;
      return `- ${testCase.shouldTrigger ? 'Meant' : 'Not meant'} for it, right ${right} of ${testCase.runs} times: ${JSON.stringify(testCase.prompt)}`;
    });
    const content = [
      `<agent>\n${clip(text, 20_000)}\n</agent>`,
      `<other-agents>\n${others
        .slice(0, 100)
        .map((agent) => `- ${agent.name}: ${clip(agent.description, 400)}`)
        .join('\n')}\n</other-agents>`,
      `<requests>\n${requests.join('\n')}\n</requests>`,
    ].join('\n\n');
    const model = training[0]?.model ?? 'default';
    const reply = textOf(
      await orchestration.ask({ purpose: 'New description', model, system: instructions, content, maxTokens: 2000 }),
    );
    const description = reply
      .replace(/\s+/g, ' ')
      .trim()
      .replace(/^(description: *)?(["'`]?)(.*)\2$/i, '$3');
    if (!description) throw new UserError('The model proposed no description. Try again, or try another model.');
    return { description, file, text: withDescription(text, description) };
  });
}

export function withDescription(text: string, description: string): string {
  const entry = findFrontmatter(text)?.entries.findLast(({ key }) => fieldNamed(key)?.name === 'description');
  if (!entry) throw new UserError("The agent's file has no `description`. Add one, and try again.");
  return applyEdits(text, [entry.rewrite({ description })]);
}
