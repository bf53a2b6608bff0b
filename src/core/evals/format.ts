// The files of a test case. All but deputy.yaml are in the format of `claude plugin eval`.
// Checks, completion and hover follow from these schemas.
import * as z from 'zod';
import { SEVERITIES } from '../../protocol/findings.ts';
import { parseRule, splitRules } from '../config/rules.ts';
import { attempt } from '../system/errors.ts';

export const MAX_RUNS_OF_CASE = 50;

const text = z.union([z.string(), z.number()], 'Give text').transform(String);
const regex = text
  .refine(Boolean, 'It is empty, so it would match anything')
  .refine((source) => attempt(() => new RegExp(source)), 'This is not a JavaScript regular expression');
const count = z.int().nonnegative();
const seconds = z.number().positive().max(3600);
const list = z.preprocess((value) => (typeof value === 'string' ? splitRules(value) : value), z.array(text));
const rules = list.refine((all) => all.every(parseRule), 'Write each as Tool or Tool(pattern)');
const innerPath = text.refine(
  (path) => !/^([\\/]|\w:|$)|(^|[\\/])(\.\.|\.git)([\\/]|$)/i.test(path),
  'Give a relative path that stays inside the folder, and outside .git',
);

const target = z.union(
  [
    z.enum(['last_message', 'trace', 'files', 'mock_calls']),
    z.strictObject({ source: z.literal('file'), path: innerPath }),
  ],
  'Give last_message, trace, files, mock_calls or {source: file, path: PATH}',
);
const call = z.preprocess(
  (value) => (typeof value === 'string' ? { tool: value } : value),
  z.strictObject({ tool: text, input_match: regex.optional() }),
);
const place = z.strictObject({
  file: text.optional().describe('The file that the finding is about.'),
  line: z.int().positive().optional().describe('A line that the finding covers.'),
  end_line: z.int().positive().optional().describe('With `line`, a range that the finding must touch.'),
  match: regex.optional().describe("A regular expression for the finding's words, in any letter case."),
  severity: z.enum(SEVERITIES).optional().describe('The least severity.'),
});
export type GraderTarget = z.infer<typeof place>;

const common = {
  name: text.optional().describe('What a failure is called.'),
  weight: z.number().positive().default(1).describe("Its share of the attempt's score. Default: 1."),
  arm: z.enum(['with-only', 'both']).optional().describe('Used by Claude Code only.'),
};
const type = <Name extends string>(name: Name, doc: string): z.ZodLiteral<Name> => z.literal(name).describe(doc);
const criteria = z.string().trim().min(1).describe('What the judge looks for.');

export const GRADERS = [
  z.strictObject({
    type: type('regex', 'A regular expression matches.'),
    pattern: regex.describe('A JavaScript regular expression.'),
    flags: z
      .string()
      .refine((flags) => attempt(() => new RegExp('', flags)), 'Use flags such as i, m and s')
      .default('')
      .describe('Such as `i` for any letter case.'),
    match: z
      .string()
      .regex(/^(contains|not_contains|count:\d+)$/, 'Give contains, not_contains or count:N')
      .default('contains')
      .describe('`contains`, `not_contains` or `count:N`.'),
    target: target.default('last_message').describe('What is searched. Default: the last message.'),
    ...common,
  }),
  z.strictObject({
    type: type('tool_used', 'A tool was called often enough, and not too often.'),
    tool: text.describe("The tool's name."),
    input_match: regex.optional().describe("A regular expression for the call's input, as JSON."),
    min: count.default(1).describe('Default: 1.'),
    max: count.optional().describe('For "never", set both `min` and `max` to 0.'),
    ...common,
  }),
  z.strictObject({
    type: type('tool_order', 'One tool was first called before another.'),
    before: call.describe("A tool's name, or {tool, input_match}."),
    after: call.describe("A tool's name, or {tool, input_match}."),
    ...common,
  }),
  z.strictObject({
    type: type('file_exists', 'The run created a file.'),
    path: text.describe('A glob. Files that the run only edited do not count.'),
    exists: z.boolean().default(true).describe('False if no such file may be created.'),
    ...common,
  }),
  z.strictObject({
    type: type('llm', 'Two of three votes of a model find the criteria met.'),
    criteria,
    focus: target.default('last_message').describe('What the judge reads. Default: the last message.'),
    ...common,
  }),
  z.strictObject({
    type: type('baseline', 'A model finds the run no worse than a saved transcript.'),
    baseline_file: text.describe("The transcript, in the case's folder."),
    criteria,
    ...common,
  }),
] as const;

export const DEPUTY_GRADERS = [
  ...GRADERS,
  z.strictObject({
    type: type('command', "A command succeeds in the attempt's folder afterwards."),
    run: z.string().trim().min(1).describe('A bash command, such as `npm test`.'),
    timeout_seconds: seconds.default(300).describe('Default: 300.'),
    ...common,
  }),
  z.strictObject({
    type: type('cost', 'The attempt cost no more than this, subagents included.'),
    max_usd: z.number().nonnegative().describe('In dollars.'),
    ...common,
  }),
  z.strictObject({
    type: type('turns', 'The agent made no more requests than this.'),
    max: count.describe('The most requests.'),
    ...common,
  }),
  z.strictObject({
    type: type('findings', 'The agent reports certain findings, and not others.'),
    expect: z.array(place).default([]).describe('Each of these must be reported.'),
    forbid: z.array(place).default([]).describe('None of these may be reported.'),
    only: z.boolean().default(false).describe('True if any finding outside `expect` is a failure.'),
    ...common,
  }),
] as const;

const deputyGrader = z.discriminatedUnion('type', DEPUTY_GRADERS);
export type GraderSettings = z.infer<typeof deputyGrader>;

const about = {
  name: text.optional().describe("Default: the folder's name."),
  description: text.optional().describe('For people. The model does not see it.'),
  tags: list.optional().describe('For `--tag`.'),
  plugins: list.optional().describe('Used by Claude Code only.'),
  expected_outcome: text.optional().describe('For people. No grader reads it.'),
  runs: z.int().min(1).max(MAX_RUNS_OF_CASE).optional().describe('How many attempts. Default: 3.'),
};

const execution = {
  model: text.optional().describe("Replaces the agent's model."),
  max_turns: z.int().min(1).max(200).optional().describe('The most requests of an attempt.'),
  timeout_seconds: seconds.optional().describe('The time limit of an attempt. Default: 300.'),
  allowed_tools: rules.optional().describe('Used by Claude Code only. In Deputy a case cannot approve anything.'),
  disallowed_tools: rules.optional().describe('Calls that are refused.'),
  append_system_prompt: text.optional().describe('Added to the system prompt.'),
  env: z
    .record(z.string().regex(/^EVAL_[A-Z0-9_]*$/), z.coerce.string(), 'Only names such as EVAL_MODE can be set')
    .optional()
    .describe('Variables for commands. Their names begin with EVAL_.'),
};

const files = z.union(
  [z.string(), z.record(innerPath, z.string())],
  "Give a folder's name, or the text of each file by its relative path",
);

export const SCHEMAS = {
  prompt: z.strictObject({
    ...about,
    ...execution,
    schema_version: text.optional().describe('Used by Claude Code only.'),
  }),
  // Claude Code passes over unknown keys in this file, and suites keep notes in them.
  case: z.object({
    schema_version: text.describe('"1.1"'),
    ...about,
    execution: z
      .object({ prompt: text.optional().describe('The request.'), ...execution })
      .optional()
      .describe('The prompt and its limits.'),
    context: z
      .object({
        scaffold_script: text
          .optional()
          .describe("A bash script in the case's folder that fills the attempt's folder."),
        history_file: text.optional().describe('A transcript of the conversation so far.'),
        add_dirs: list.optional().describe("Folders of the case that are copied into the attempt's folder."),
      })
      .optional()
      .describe('What an attempt starts from.'),
    graders: z.array(z.discriminatedUnion('type', GRADERS)).optional().describe('What is checked.'),
  }),
  grader: z.discriminatedUnion('type', GRADERS),
  mock: z.strictObject({
    type: z
      .enum(['fixed', 'agent'])
      .default('fixed')
      .describe('`fixed` answers with the body. With `agent`, a model answers.'),
    expect: z
      .record(z.string(), z.unknown())
      .default({})
      .describe('For each input field: a type, a /pattern/, a value or a list of values.'),
    error: z.boolean().default(false).describe('True if the answer is an error.'),
    abort_when: text.optional().describe('Used by Claude Code only.'),
  }),
  deputy: z.strictObject({
    agent: text.optional().describe('The agent to test. Default: the main conversation.'),
    prompt: text.optional().describe('The request, for a case with no prompt.md.'),
    should_trigger: z
      .boolean()
      .optional()
      .describe('Tests only whether the main model delegates the request to the agent.'),
    review: z.boolean().optional().describe('Has the agent review `changes`, in place of a prompt.'),
    commit: text.optional().describe('Start from this commit, and not from the project as it is now.'),
    files: files
      .optional()
      .describe("Start from only these files, or add them to `commit`. A folder of the case, or each file's text."),
    changes: files.optional().describe('Files that are written last, and left uncommitted.'),
    graders: z.array(deputyGrader).optional().describe('What is checked.'),
    description: about.description,
    tags: about.tags,
    runs: about.runs,
    max_turns: execution.max_turns,
    timeout_seconds: execution.timeout_seconds,
  }),
};

export type FileKind = keyof typeof SCHEMAS;
export type Contents<Kind extends FileKind> = z.infer<(typeof SCHEMAS)[Kind]>;

const NAMES: readonly [RegExp, FileKind][] = [
  [/[\\/]mocks[\\/][^\\/]+[\\/][^_\\/][^\\/]*\.md$/, 'mock'],
  [/[\\/]graders[\\/][^\\/]+\.md$/, 'grader'],
  [/[\\/]prompt\.md$/, 'prompt'],
  [/[\\/]case\.yaml$/, 'case'],
  [/[\\/]deputy\.yaml$/, 'deputy'],
];

export function kindOfFile(path: string): FileKind | undefined {
  return NAMES.find(([name]) => name.test(path))?.[1];
}
