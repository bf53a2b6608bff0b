// The fields of an agent. Validation, diagnostics, completion, hover, the JSON schema and the manual all come from here.
import * as z from 'zod';
import { COLORS, EFFORTS, MODEL_ALIASES, PERMISSION_MODES } from '../../../protocol/choices.ts';
import { folded } from '../../system/spelling.ts';

export interface Row<Schema extends z.ZodType = z.ZodType> {
  readonly doc: string;
  readonly schema: Schema;
  /** Its valid values, as words that complete "must be". */
  readonly expects: string;
  /** Its only values, except for `model`, where they are suggestions. */
  readonly values?: readonly { readonly value: string; readonly doc: string }[];
  readonly children?: readonly Field[];
  /** Other keys that plainly mean this one. Letter case and separators never matter. */
  readonly aliases?: readonly string[];
  readonly required?: boolean;
  /** It restricts the agent, so the agent does not run when it cannot be read. */
  readonly limit?: boolean;
  /** Free text, which people often leave unquoted. */
  readonly prose?: boolean;
  readonly pluginIgnores?: boolean;
}

export interface Field extends Row {
  readonly name: string;
  /** The key of its value in `Values`, where that is not its name. */
  readonly valueKey?: string;
}

type Shape<Value> = Pick<Row<z.ZodType<Value>>, 'schema' | 'expects' | 'values'>;

export function oneOf<const Value extends string>(
  values: readonly Value[],
  doc: (value: Value) => string,
): Shape<Value> {
  return {
    schema: z.enum(values),
    expects: values.join(', ').replace(/, (?=\w+$)/, ' or '),
    values: values.map((value) => ({ value, doc: doc(value) })),
  };
}

export const text: Shape<string> = { schema: z.string().trim().min(1), expects: 'text' };
export const names: Shape<string | string[]> = {
  schema: z.union([z.string(), z.array(z.string())]),
  expects: 'a list, or names with commas between them',
};
export const flag: Shape<boolean> = {
  schema: z.boolean(),
  expects: 'true or false',
  values: [
    { value: 'true', doc: 'On.' },
    { value: 'false', doc: 'Off, which is the default.' },
  ],
};

const MODE_DOCS = {
  default: 'Asks before edits and commands that no rule allows.',
  acceptEdits: 'Edits files in the workspace without asking.',
  plan: 'Only reads.',
  auto: 'A small model judges what would otherwise ask.',
  dontAsk: 'Refuses what would otherwise ask.',
  bypassPermissions: 'Asks nothing, once the user has consented. Tool lists, deny rules and hooks still hold.',
  manual: 'Another name for `default`.',
};
const MODEL_DOCS = {
  sonnet: 'The current Sonnet, which suits most work.',
  opus: 'The current Opus, for hard problems.',
  haiku: 'The current Haiku: the fastest and cheapest.',
  fable: 'The current Fable: the most costly.',
  inherit: 'The model of whoever starts the agent, which is the default.',
};
const MEMORY_DOCS = {
  user: 'In `~/.claude/agent-memory/`, for all projects.',
  project: 'In `.claude/agent-memory/`, to share through git.',
  local: 'In `.claude/agent-memory-local/`, kept out of git.',
};

const NESTED = {
  cacheTtl: {
    ...oneOf(['5m', '1h'], (time) => `The prompt cache lasts ${time}.`),
    doc: 'How long the prompt cache lasts.',
  },
  maxBudgetUsd: {
    schema: z.number().positive(),
    expects: 'a number above 0',
    doc: 'The most that one run may cost in USD, its subagents included.',
    limit: true,
  },
  deputyModel: {
    ...text,
    expects: 'a model, such as local/qwen3',
    doc: 'Replaces `model` in Deputy. `NAME/ID` is a model of one of your providers.',
    limit: true,
  },
} satisfies Record<string, Row>;

/** Takes the rows of its children, by the names that they have in a file. */
function group(rows: Readonly<Record<string, keyof typeof NESTED>>): Omit<Row, 'doc'> {
  const children = Object.entries(rows).map(([name, valueKey]): Field => ({ ...NESTED[valueKey], name, valueKey }));
  return {
    schema: z.object(Object.fromEntries(children.map(({ name, schema }) => [name, schema.optional()]))),
    expects: `a map with ${Object.keys(rows).join(' or ')}`,
    children,
  };
}

export const ROWS = {
  name: {
    schema: text.schema.pipe(z.string().regex(/^[^-:\p{Cc}][^:\p{Cc}]{0,255}$/u)),
    expects: 'up to 256 characters, with no colon and no leading hyphen',
    doc: 'What the agent is called by. It need not match the file name.',
    required: true,
  },
  description: {
    ...text,
    doc: 'What the agent does and when to use it. The main model chooses by this.',
    required: true,
    prose: true,
  },
  tools: {
    ...names,
    doc: 'The only tools that it has, such as `Read, Bash(git diff:*)`. Absent means all, empty none. It approves nothing.',
    aliases: ['allowedTools'],
    limit: true,
  },
  disallowedTools: { ...names, doc: 'Tools or calls that are refused, even if `tools` lists them.', limit: true },
  model: {
    ...oneOf([...MODEL_ALIASES, 'inherit'], (alias) => MODEL_DOCS[alias]),
    schema: text.schema,
    expects: `${MODEL_ALIASES.join(', ')}, inherit or a full id`,
    doc: "The model that it runs on. The default is its parent's.",
  },
  effort: {
    ...oneOf(EFFORTS, (level) => `Level ${EFFORTS.indexOf(level) + 1} of ${EFFORTS.length}.`),
    doc: 'How much the model thinks. More is slower and costs more.',
  },
  permissionMode: {
    ...oneOf([...PERMISSION_MODES, 'manual'], (mode) => MODE_DOCS[mode]),
    doc: "What runs without asking. The default is its parent's.",
    limit: true,
    pluginIgnores: true,
  },
  maxTurns: {
    schema: z.int().positive(),
    expects: 'a whole number of 1 or more',
    doc: 'After this many requests the run ends with a partial result, and can be resumed.',
  },
  skills: { ...names, doc: 'Skills whose whole text is added to its prompt.' },
  mcpServers: {
    schema: z.union([z.array(z.unknown()), z.record(z.string(), z.unknown()), z.string()]),
    expects: 'a list of names and `name: config` entries',
    doc: 'MCP servers that it uses: configured ones by name, or its own.',
    pluginIgnores: true,
  },
  hooks: {
    schema: z.record(z.string(), z.unknown()),
    expects: 'a map from events to lists of hooks',
    doc: 'Hooks for this agent only, written as in a settings file. `Stop` means `SubagentStop`.',
    pluginIgnores: true,
  },
  memory: {
    ...oneOf(['user', 'project', 'local'], (scope) => MEMORY_DOCS[scope]),
    doc: 'Gives it a folder of notes that lasts from run to run.',
  },
  background: { ...flag, doc: 'Runs it in the background, so that its parent goes on meanwhile.' },
  isolation: {
    ...oneOf(['worktree'], () => 'A git worktree of its own, which starts from your present files.'),
    doc: 'Keeps its changes out of your checkout until you apply them.',
    limit: true,
  },
  color: { ...oneOf(COLORS, (color) => `Shown in ${color}.`), doc: 'Its colour in the views.' },
  omitClaudeMd: { ...flag, doc: 'Leaves `CLAUDE.md` and the rules out of its prompt.' },
  initialPrompt: { ...text, doc: 'The first message when it is the main conversation.', prose: true },
  autoCompactWindow: {
    schema: z.int().min(100_000),
    expects: 'a whole number of 100000 or more',
    doc: 'The size in tokens at which its history is replaced by a summary.',
  },
  experimental: { ...group({ cacheTtl: 'cacheTtl' }), doc: 'Settings that Claude Code may yet change.' },
  deputy: {
    ...group({ maxBudgetUsd: 'maxBudgetUsd', model: 'deputyModel' }),
    doc: "Deputy's own fields, which Claude Code ignores.",
    limit: true,
  },
} satisfies Record<string, Row>;

type Rows = typeof ROWS & typeof NESTED;

/** The valid values of a definition, with the nested ones beside the others. */
export type Values = { readonly [Name in keyof Rows]?: z.output<Rows[Name]['schema']> };

export const FIELDS: readonly Field[] = Object.entries(ROWS).map(([name, row]) => ({ ...row, name }));

const BY_KEY = new Map(
  FIELDS.flatMap((field) => [field.name, ...(field.aliases ?? [])].map((key) => [folded(key), field] as const)),
);

/** The field that a key plainly means, however it is spelt. */
export function fieldNamed(key: string): Field | undefined {
  return BY_KEY.get(key) ?? BY_KEY.get(folded(key));
}
