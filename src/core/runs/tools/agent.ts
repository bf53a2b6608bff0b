import * as z from 'zod';
import { EFFORTS } from '../../../protocol/choices.ts';
import { UserError } from '../../errors.ts';
import type { Tool } from '../../tools/tool.ts';
import { childOfCall, previewFanOut } from '../children.ts';
import type { Run } from '../run.ts';
import { join } from './join.ts';

const DEFAULT_AGENT = 'general-purpose';

const input = z.object({
  description: z.string().optional().describe('A title of a few words'),
  prompt: z.string().describe('The whole task'),
  subagent_type: z.string().optional().describe(`Default: ${DEFAULT_AGENT}`),
  model: z.string().optional().describe('Only if asked for: haiku, sonnet, opus or fable'),
  effort: z.enum(EFFORTS).optional(),
  run_in_background: z.boolean().optional().describe('Go on meanwhile; the report comes as a message'),
  isolation: z.literal('worktree').optional().describe('Work on a copy; the user applies the changes'),
});

export function agentTool(run: Run): Tool<z.infer<typeof input>> {
  const name = 'Agent';
  let batch: { readonly calls: unknown; readonly answer: ReturnType<typeof previewFanOut> } | undefined;

  /** One answer serves all the calls of a reply. */
  const preview = (): ReturnType<typeof previewFanOut> => {
    const { calls, repliedAt } = run.history;
    if (batch?.calls === calls) return batch.answer;
    const launches = calls
      .flatMap((call) => (call.name === name && input.safeParse(call.input).data) || [])
      .map(({ subagent_type: agent = DEFAULT_AGENT, model }) => ({ agent, model }));
    batch = { calls, answer: previewFanOut(run, String(repliedAt), launches) };
    return batch.answer;
  };

  return {
    name,
    description:
      'Gives a task to an agent with its own context, and returns its report. Several calls run in parallel.',
    input,
    rejoins: true,
    access: ({ subagent_type = DEFAULT_AGENT }) => ({ kind: 'agent', name: subagent_type }),
    async run(call, { callId: key }) {
      const begun = childOfCall(run, key);
      if (begun) return join(run, begun.id);
      const { proceed, model: userModel } = await preview();
      if (!proceed) throw new UserError('The user declined to start so many agents. Ask how they want to go on.');
      const { subagent_type: agent = DEFAULT_AGENT, prompt: task, description: title, model, effort, isolation } = call;
      // A file's `background: true` holds whatever the call says.
      const background = call.run_in_background || undefined;
      return join(
        run,
        run.crew.spawn(run, { key, agent, task, title, model, userModel, effort, isolation, background }),
      );
    },
  };
}
