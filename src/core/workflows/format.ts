// A workflow file. The JSON schema for editors is made from this, and each run stores the workflow that it follows.
import * as z from 'zod';
import { EFFORTS } from '../../protocol/choices.ts';
import { SEVERITIES } from '../../protocol/findings.ts';

const WORKFLOW_VERSION = 1;
export const MAX_ITEMS = 500;

export const NAME = /^[\p{L}\p{N}_-]+$/u;

const name = z.string().regex(NAME, 'Use only letters, digits, - and _');
const text = z.string().regex(/\S/, 'It is empty');
const scalar = z.union([z.string(), z.number(), z.boolean()]);

const work = {
  agent: text.optional().describe('The agent that does the work.'),
  prompt: text.optional().describe("The agent's task."),
  model: text.optional().describe("Replaces the agent's own model."),
  run: text.optional().describe('A shell command, in place of an agent. It succeeds with exit status 0.'),
  timeout: z.number().positive().max(3600).optional().describe('Seconds that the command may take: 600 by default.'),
};

const until = z.strictObject({
  ...work,
  failOn: z
    .enum(SEVERITIES)
    .optional()
    .describe('The agent reviews, and accepts when no finding reaches this severity.'),
  rounds: z.int().min(1).max(20).default(3).describe("How often the step's agent may try."),
  first: z.boolean().optional().describe("Check before the first try, and skip the step's agent if that accepts."),
});

const step = z.strictObject({
  id: name.describe('Names the step in `needs` and in `{{steps.ID.result}}`.'),
  ...work,
  effort: z.enum(EFFORTS).optional(),
  needs: z
    .union(
      [z.array(name), name.transform((id) => [id]), z.null().transform((): string[] => [])],
      'Give step ids, as in [a, b]',
    )
    .default([])
    .describe('Steps that must end first.'),
  forEach: z
    .union(
      [
        z.array(z.union([scalar, z.record(z.string(), scalar)])).max(MAX_ITEMS, `A step can have ${MAX_ITEMS} items`),
        z.strictObject({ glob: text }),
        text,
      ],
      'Give a list of values or of flat maps, { glob: … }, or one reference',
    )
    .optional()
    .describe(
      'Runs the step for each `{{item}}` of a list, of a glob, or of a reference such as "{{steps.ID.output.files}}".',
    ),
  output: z
    .union([z.literal('findings'), z.record(z.string(), z.unknown())], 'Give a JSON schema, or the word findings')
    .optional()
    .describe(
      'A JSON schema that the result must fit, or `findings` for a review. Later steps read `{{steps.ID.output}}`.',
    ),
  isolation: z.literal('worktree').optional().describe('Works on a copy of the project, one for each item.'),
  in: name.optional().describe('Works in the worktree of this earlier step.'),
  until: until.optional().describe('Repeats the step, with the objections, until an agent or a command accepts it.'),
  judge: name.optional().describe('Ranks the items of this earlier step that succeeded, by their reports and changes.'),
});

const input = z.strictObject(
  {
    description: z.string().optional(),
    default: scalar.transform(String).optional().describe('An input with no default is required.'),
  },
  'Write an input as { description: …, default: … }',
);

export const workflowSchema = z.strictObject({
  version: z.literal(WORKFLOW_VERSION, 'This file needs a newer Deputy. Update Deputy').optional(),
  name: name.optional().describe("What `/name` and `deputy workflow` call it: the file's name by default."),
  description: z
    .string()
    .nullish()
    .transform((given) => given ?? ''),
  inputs: z
    .record(
      name,
      input.nullable().transform((given) => given ?? {}),
    )
    .nullish()
    .transform((given) => given ?? {}),
  steps: z.array(step).min(1).max(100),
});

export type Workflow = z.infer<typeof workflowSchema>;
export type Step = z.infer<typeof step>;
export type Until = z.infer<typeof until>;

/** What a workflow's run stores. */
export const planSchema = z.object({ workflow: workflowSchema, inputs: z.record(z.string(), z.string()) });
export type Plan = z.infer<typeof planSchema>;

export function commandsOf({ steps }: Workflow): string[] {
  return steps.flatMap((each) => [each.run, each.until?.run]).filter((command) => command !== undefined);
}
