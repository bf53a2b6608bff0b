// The tools that most runs never use, and so do not pay for. A run gets one when its prompt or a message names it.

import { textOf } from '../../../protocol/wire.ts';
import { toolsAskedFor } from '../../context/tool-list.ts';
import { exitPlanMode } from '../../tools/exit-plan-mode.ts';
import { lsp } from '../../tools/lsp.ts';
import { TASK_TOOLS } from '../../tools/tasks.ts';
import type { Tool } from '../../tools/tool.ts';
import { specOf } from '../../tools/toolbox.ts';
import type { Run } from '../state/run.ts';

/** Those that the run has had before, or is now asked to use. */
export function namedTools(run: Run, offered: (name: string) => boolean): Tool[] {
  const { context, history } = run;
  const agent = context.agent();
  // Tool results do not count.
  const messages = history.upcoming().flatMap(({ role, content }) => (role === 'user' ? textOf(content) : []));
  const asked = toolsAskedFor(context.config(), agent, messages.join('\n'));
  // Explore and Plan never leave plan mode, and neither does a subagent by itself.
  const isFixed = context.isSubagent || (agent.source === 'built-in' && agent.permissionMode === 'plan');
  const wanted = [
    ...(asked.tasks ? TASK_TOOLS : []),
    ...(context.host.language && asked.lsp ? [lsp] : []),
    ...(!isFixed && context.canAsk() && context.mode() === 'plan' ? [exitPlanMode] : []),
  ];
  const had = (tool: Tool): boolean => history.prepared?.tools.some(({ name }) => name === tool.name) ?? false;
  return [...TASK_TOOLS, lsp, exitPlanMode].filter(
    (tool) => offered(tool.name) && (wanted.includes(tool) || had(tool)),
  );
}

/**
 * Adds tools to a run whose tools are frozen. That costs the cached prefix and the earlier thinking, which is bound to
 * the old tools, so it is done only between two turns.
 */
export function addNamedTools(run: Run, tools: readonly Tool[]): void {
  const { prepared, calls, roster } = run.history;
  const added = tools.filter(({ name }) => !prepared?.tools.some((spec) => spec.name === name));
  if (!prepared || added.length === 0 || calls.length > 0) return;
  run.log.recordTogether(run.id, [
    { type: 'thinking_dropped' },
    { ...prepared, roster, tools: [...prepared.tools, ...added.map(specOf)] },
  ]);
}
