// The fields of a command or skill. Reading, diagnostics, completion and hover all come from here.
import type * as z from 'zod';
import { folded } from '../../system/spelling.ts';
import { ROWS as AGENT, type Field, flag, names, oneOf, type Row, text } from '../agents/fields.ts';

const ROWS = {
  name: { ...text, doc: "A second name for a skill. The name of its folder, or of a command's file, always works." },
  description: { ...text, doc: 'What it does and when to use it. The model chooses by this.' },
  when_to_use: { ...text, doc: 'More on when to use it, listed after the description.' },
  'argument-hint': { ...text, doc: 'What to type after its name, such as `[issue] [priority]`.' },
  arguments: { ...names, doc: 'Names for its arguments in order, so that the text can use `$name`.' },
  'disable-model-invocation': { ...flag, doc: 'Only the user may start it, and no agent preloads it.' },
  'user-invocable': {
    ...flag,
    values: [
      { value: 'true', doc: 'The user can type its name, which is the default.' },
      { value: 'false', doc: 'Only the model can load it.' },
    ],
    doc: 'Whether the user can start it by typing its name.',
  },
  'allowed-tools': { ...names, doc: "Calls that need no approval until the user's next message. It limits nothing." },
  'disallowed-tools': { ...names, doc: "Calls that are refused until the user's next message.", limit: true },
  model: { ...AGENT.model, doc: "The model until the user's next message." },
  effort: { ...AGENT.effort, doc: "How much the model thinks until the user's next message." },
  context: {
    ...oneOf(['fork', 'inline'], (where) => (where === 'fork' ? 'In a subagent.' : 'Here, which is the default.')),
    doc: 'With `fork`, its text is the task of a subagent.',
    limit: true,
  },
  agent: { ...text, doc: 'The agent that runs it with `context: fork`. The default is general-purpose.' },
  background: { ...flag, doc: 'With `context: fork`, the conversation goes on while it runs.' },
  hooks: { ...AGENT.hooks, doc: 'Hooks that hold from its first use, written as in a settings file.' },
  paths: { ...names, doc: 'In Claude Code, the files that make it available. Deputy always lists it.' },
  shell: {
    ...oneOf(['bash', 'powershell'], (shell) => (shell === 'bash' ? 'The default.' : 'Only Claude Code has it.')),
    doc: 'The shell of its `!` lines.',
  },
} satisfies Record<string, Row>;

export type SkillValues = { readonly [Name in keyof typeof ROWS]?: z.output<(typeof ROWS)[Name]['schema']> };

export const SKILL_FIELDS: readonly Field[] = Object.entries(ROWS).map(([name, row]) => ({ ...row, name }));

const BY_KEY = new Map(SKILL_FIELDS.map((field) => [folded(field.name), field]));

/** The field that a key plainly means, however it is spelt. */
export function skillFieldNamed(key: string): Field | undefined {
  return BY_KEY.get(folded(key));
}
