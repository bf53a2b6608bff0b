import * as z from 'zod';
import { hasEnded } from '../../../protocol/summary.ts';
import { stopJob } from '../../tools/bash.ts';
import type { Tool } from '../../tools/tool.ts';
import type { Run } from '../run.ts';
import { ownChild } from './join.ts';

const input = z.object({ task_id: z.string() });

export function taskStopTool(run: Run): Tool<z.infer<typeof input>> {
  return {
    name: 'TaskStop',
    description: 'Stops one of your background agents or jobs, by its id.',
    input,
    access: () => ({ kind: 'none' }),
    async run({ task_id }) {
      if (stopJob(run.scope, task_id)) return { content: `Stopped ${task_id}.` };
      const { id, status } = ownChild(run, task_id);
      run.crew.stop(id);
      return { content: hasEnded(status) ? `${id} had already ended.` : `Stopped ${id}.` };
    },
  };
}
