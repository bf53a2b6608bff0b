// The words inside `hooks`.

import type { HookEvent } from '../core/config/index.ts';
import { HOOK_EVENTS } from '../core/config/index.ts';
import { key, type Term, value } from './term.ts';

const HANDLER_SHAPE = ['- type: command', '  command: $0'];

const ENTRY = [
  key('matcher', 'The tools or agents that this applies to: names joined by `|`, or a regular expression.'),
  key('hooks', 'What to run. All of them start at the same time.', { shape: HANDLER_SHAPE }),
  key('command', 'A command in place of `hooks`. On SubagentStop this short form is a quality gate.'),
];

const HANDLER = [
  key('type', 'How the hook runs.'),
  key('command', 'A shell command. It gets the event as JSON on stdin, and exit status 2 blocks.'),
  key('args', 'Arguments for `command`, which then runs without a shell.'),
  key('url', 'For `type: http`, the address that gets the event.'),
  key('headers', 'For `type: http`, headers to send.'),
  key('prompt', 'For `type: prompt` or `agent`, the question that a model decides.'),
  key('model', 'For `type: prompt` or `agent`, the model that decides.'),
  key('if', 'A permission rule that the call must match, such as `Bash(git push:*)`.'),
  key('timeout', 'Seconds until the hook is ended. The default is 600.'),
  key('async', 'Whether the run goes on without waiting. Such a hook cannot block.'),
  key('onFailure', 'What happens when the hook itself fails.'),
];

const HANDLER_VALUES = new Map([
  [
    'type',
    [
      value('command', 'Runs a shell command.'),
      value('http', 'Posts the event to an address.'),
      value('prompt', 'Lets a model decide.'),
      value('agent', 'Lets a subagent decide, which can read files and run commands.'),
    ],
  ],
  ['async', [value('true', 'The run does not wait.'), value('false', 'The run waits.')]],
  ['onFailure', [value('block', 'A hook that fails counts as one that blocks.')]],
]);

/** `path` begins below `hooks`. The values of `matcher` and `model` come from the project, so they are not here. */
export function hookTerms([event, ...below]: readonly string[]): Term[] {
  if (event === undefined) return HOOK_EVENTS.map(eventTerm);
  if (below.length === 0) return ENTRY.map((term) => ({ ...term, inList: true }));
  if (below.join() === 'hooks') return HANDLER.map((term) => ({ ...term, inList: true }));
  return HANDLER_VALUES.get(below.at(-1) ?? '') ?? [];
}

function eventTerm({ name, doc, fired, matches }: HookEvent): Term {
  const handlers = HANDLER_SHAPE.map((line) => `    ${line}`);
  const opening = matches === 'tool_name' ? ['- matcher: ${1:Bash}', '  hooks:'] : ['- hooks:'];
  return key(name, doc, { shape: [...opening, ...handlers], hidden: !fired });
}
