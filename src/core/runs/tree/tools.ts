// The tools by which a model starts, steers and stops its subagents.

import * as z from 'zod';
import { EFFORTS } from '../../../protocol/choices.ts';
import type { ToolResult } from '../../../protocol/events.ts';
import type { Answers } from '../../../protocol/prompts.ts';
import type { RunSummary } from '../../../protocol/summary.ts';
import { hasEnded, isLive } from '../../../protocol/summary.ts';
import { agentAccess } from '../../permissions/offer.ts';
import { UserError } from '../../system/errors.ts';
import { parseInput } from '../../tools/input.ts';
import type { Tool } from '../../tools/tool.ts';
import { defineTool } from '../../tools/tool.ts';
import type { ModelClient } from '../state/model-client.ts';
import type { Run } from '../state/run.ts';
import type { Delegation } from './children.ts';
import { previewFanOut, waitForChild } from './children.ts';
import type { Spawn } from './identity.ts';
import { reportOf, undelivered } from './reports.ts';

const DEFAULT_AGENT = 'general-purpose';

const agentInput = z.object({
  description: z.string().optional().describe('A title of a few words'),
  prompt: z.string().describe('The whole task'),
  subagent_type: z.string().optional().describe(`Default: ${DEFAULT_AGENT}`),
  model: z.string().optional().describe('Only if asked for: haiku, sonnet, opus or fable'),
  effort: z.enum(EFFORTS).optional(),
  run_in_background: z.boolean().optional().describe('Go on meanwhile; the report comes as a message'),
  isolation: z.literal('worktree').optional().describe('Work on a copy; the user applies the changes'),
});

export function delegationTools(run: Run, delegation: Delegation, client: ModelClient): Tool[] {
  return [agentTool(run, delegation, client), sendMessageTool(run, delegation), taskStopTool(run, delegation)];
}

function agentTool(run: Run, delegation: Delegation, client: ModelClient): Tool {
  const name = 'Agent';
  let batch: { readonly calls: unknown; readonly answer: Promise<Answers['fanOut']> } | undefined;

  /** One answer serves all the calls of a reply. */
  const preview = (): Promise<Answers['fanOut']> => {
    const { calls, requestedAt } = run.history;
    if (batch?.calls === calls) return batch.answer;
    const launches = calls
      .flatMap((call) => (call.name === name && parseInput(agentInput, call.input).data) || [])
      .map(({ subagent_type: agent = DEFAULT_AGENT, model }) => ({ agent, model }));
    batch = { calls, answer: previewFanOut(run, client, String(requestedAt), launches) };
    return batch.answer;
  };

  return defineTool({
    name,
    description:
      'Gives a task to an agent with its own context, and returns its report. Several calls run in parallel.',
    input: agentInput,
    rejoins: true,
    access: ({ subagent_type }) => accessTo(run, subagent_type),
    async run(call, { callId: key }) {
      // The child may have started early, or before a pause. Some servers use the same ids in every reply.
      const begun = run.children.findLast((child) => child.key === key && child.startedAt >= run.history.requestedAt);
      if (begun?.earlyStart === 'pending') {
        run.log.record(begun.id, { type: 'early_start', state: 'adopted' });
        run.log.wake();
      }
      if (begun) return awaitReport(run, begun.id);
      const { proceed, model: userModel } = await preview();
      if (!proceed) throw new UserError('The user declined to start so many agents. Ask how they want to go on.');
      return awaitReport(run, delegation.spawn(run, { ...spawnOf(run, call), key, userModel }));
    },
  });
}

function accessTo({ context }: Run, written = DEFAULT_AGENT): ReturnType<typeof agentAccess> {
  return agentAccess(context.config(), context.agent(), written);
}

/** The child that an Agent call asks for. */
export function spawnOf(run: Run, input: unknown): Spawn {
  const { prompt: task, description: title, model, effort, isolation, ...call } = agentInput.parse(input);
  // A file's `background: true` holds whatever the call says.
  const background = call.run_in_background || undefined;
  return { agent: accessTo(run, call.subagent_type).name, task, title, model, effort, isolation, background };
}

function sendMessageTool(run: Run, delegation: Delegation): Tool {
  return defineTool({
    name: 'SendMessage',
    description: 'Steers one of your running agents, or resumes an ended one with all that it knew.',
    input: z.object({ to: z.string().describe("The agent's id"), message: z.string() }),
    access: () => ({ kind: 'none' }),
    async run({ to, message }) {
      const { id, status } = ownChild(run, to);
      await delegation.message(id, 'parent', message);
      return isLive(status) ? { content: `${id} will read it before its next step.` } : awaitReport(run, id);
    },
  });
}

function taskStopTool(run: Run, delegation: Delegation): Tool {
  return defineTool({
    name: 'TaskStop',
    description: 'Stops one of your background agents or jobs, by its id.',
    input: z.object({ task_id: z.string() }),
    access: () => ({ kind: 'none' }),
    async run({ task_id }, { jobs }) {
      if (jobs.stop(run.id, task_id)) return { content: `Stopped ${task_id}.` };
      const { id, status } = ownChild(run, task_id);
      delegation.stop(id);
      return { content: hasEnded(status) ? `${id} had already ended.` : `Stopped ${id}.` };
    },
  });
}

/** A child's report as a tool result, or word that the child works in the background and will report by message. */
export async function awaitReport(run: Run, childId: string): Promise<ToolResult> {
  const child = await waitForChild(run, childId, ({ background }) => background);
  const name = `${child.agent} (id ${child.id})`;
  if (!hasEnded(child.status)) {
    return { content: `${name} works in the background. Its report will come as a message: do not poll or repeat it.` };
  }
  const delivers = undelivered(run.log, child);
  if (!delivers) return { content: `${name} has ended. Its report is in a separate message.` };
  // The model takes instructions from messages only, and a hook's verdict may be one.
  if (child.caveat) run.addMessage('hook', `On the report of ${name}: ${child.caveat}`, { quiet: true });
  return { content: reportOf(run.log, child), isError: child.status === 'failed', delivers };
}

/** A run commands only its own children. A name will do where only one child has it. */
function ownChild({ children }: Run, idOrName: string): RunSummary {
  const [child, second] = children.filter(({ id, agent }) => id === idOrName || agent === idOrName);
  if (child && !second) return child;
  const ids = children.slice(-20).map(({ id, agent }) => `${id} (${agent})`);
  throw new UserError(`Give the id of one of your agents: ${ids.join(', ') || 'you have started none'}.`);
}
