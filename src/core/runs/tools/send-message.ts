import * as z from 'zod';
import { isLive } from '../../../protocol/summary.ts';
import type { Tool } from '../../tools/tool.ts';
import type { Run } from '../run.ts';
import { join, ownChild } from './join.ts';

const input = z.object({ to: z.string().describe("The agent's id"), message: z.string() });

export function sendMessageTool(run: Run): Tool<z.infer<typeof input>> {
  return {
    name: 'SendMessage',
    description: 'Steers one of your running agents, or resumes an ended one with all that it knew.',
    input,
    access: () => ({ kind: 'none' }),
    async run({ to, message }) {
      const { id, status } = ownChild(run, to);
      await run.crew.message(id, 'parent', message);
      return isLive(status) ? { content: `${id} will read it before its next step.` } : join(run, id);
    },
  };
}
