import type { StartCommand } from '../../protocol/commands.ts';
import type { RunEvent } from '../../protocol/events.ts';
import { headline } from '../../protocol/format.ts';
import { planOf } from '../../protocol/progress.ts';
import { UserError } from '../system/errors.ts';
import { didYouMean, nearest } from '../system/spelling.ts';
import { commandsOf, type Plan, type Workflow } from './format.ts';
import { fillCommand, referencesIn } from './template.ts';

/** The command that runs a workflow. Throws a UserError when an input is unknown or missing. */
export function workflowCommand(
  name: string,
  workflow: Workflow,
  given: Readonly<Record<string, string>>,
): Extract<StartCommand, { type: 'orchestrate' }> {
  const keys = Object.keys(workflow.inputs);
  const unknown = Object.keys(given).find((key) => !keys.includes(key));
  if (unknown !== undefined) {
    throw new UserError(
      `${name} has no input "${unknown}".${didYouMean(nearest(unknown, keys))} Its inputs: ${keys.join(', ') || 'none'}.`,
    );
  }
  const entries = Object.entries(workflow.inputs).map(([key, input]) => {
    const value = Object.hasOwn(given, key) ? given[key] : input.default;
    if (value !== undefined) return [key, value] as const;
    throw new UserError(
      `${name} needs the input "${key}"${input.description ? ` (${input.description})` : ''}. Give it as ${key}=VALUE.`,
    );
  });
  const plan: Plan = { workflow, inputs: Object.fromEntries(entries) };
  // A command that cannot run is refused now, and not after the agents before it have been paid.
  for (const command of commandsOf(workflow)) {
    if (referencesIn(command).every((path) => path.startsWith('inputs.')))
      fillCommand(command, { inputs: plan.inputs });
  }
  const subject = keys.map((key) => given[key]).find(Boolean);
  return { type: 'orchestrate', kind: 'workflow', name, title: headline(subject ? `${name}: ${subject}` : name), plan };
}

/** The inputs that a run was last given, as far as its workflow still has them. */
export function inputsOfRun(name: string, workflow: Workflow, events: readonly RunEvent[]): Record<string, string> {
  const [first] = events;
  if (first?.type !== 'started' || first.agent !== name)
    throw new UserError(`That is not a run of ${name}. Check its id.`);
  const entries = Object.entries(planOf(events)?.inputs ?? {});
  return Object.fromEntries(entries.filter(([key]) => Object.hasOwn(workflow.inputs, key)));
}

/**
 * Reads what follows `/name`. The value of a known input's `key=` is what its quotes hold, or else all up to the next
 * key. Any other words are the first input.
 */
export function inputsFromText(workflow: Workflow, text: string): Record<string, string> {
  const keys = Object.keys(workflow.inputs);
  const known = `(?:${keys.join('|') || '(?!)'})`;
  const pair = new RegExp(`(?<=^|\\s)(${known})=(?:["“]([^"”]*)["”]|'([^']*)'|([^]*?)(?=\\s${known}=|$))`, 'g');
  refuseMistypedKeys(keys, text);
  const given: Record<string, string> = {};
  const rest = text.replace(pair, (_whole, key: string, double, single, plain) => {
    given[key] = double ?? single ?? plain.trim();
    return '';
  });
  if (rest.trim() === '') return given;
  const open = keys.find((key) => !Object.hasOwn(given, key));
  if (open === undefined) throw new UserError(`The workflow has no input for "${headline(rest)}".`);
  return { [open]: rest.trim(), ...given };
}

/** A `word=` is taken for a key when it leads the text or is nearly one. Any other, such as `x=1`, is part of a value. */
function refuseMistypedKeys(keys: readonly string[], text: string): void {
  const unquoted = text.trim().replace(/=(?:["“][^"”]*["”]|'[^']*')/g, '=');
  for (const { 0: word, index } of unquoted.matchAll(/(?<=^|\s)[\p{L}\p{N}_-]+(?==(?!=))/gu)) {
    const meant = word.length > 2 ? nearest(word, keys) : undefined;
    if (keys.includes(word) || (index > 0 && meant === undefined)) continue;
    const asValue = keys[0] === undefined ? '' : ` If it is part of a value, write ${keys[0]}="…".`;
    throw new UserError(`The workflow has no input "${word}".${didYouMean(meant)}${asValue}`);
  }
}
