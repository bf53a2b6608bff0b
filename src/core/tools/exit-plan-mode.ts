import * as z from 'zod';
import { UserError } from '../system/errors.ts';
import { defineTool } from './tool.ts';

export const exitPlanMode = defineTool({
  name: 'ExitPlanMode',
  description:
    'In plan mode, shows your finished plan to the user for approval. If they approve, plan mode ends and you carry it out. ' +
    'A question that needs no change gets a plain answer instead.',
  input: z.object({ plan: z.string().trim().min(1).describe('In Markdown') }),
  // After a reload the user is asked again.
  rejoins: true,
  access: () => ({ kind: 'none', inOrder: true }),
  async run({ plan }, context) {
    if (context.mode() !== 'plan') throw new UserError('Plan mode is not on, so there is nothing to leave.');
    const answer = await context.ask('plan', { plan });
    if (!answer) throw new UserError('Nobody can approve it here. Give the plan as your answer.');
    const { mode, feedback = '' } = answer;
    if (mode) {
      context.record({ type: 'configured', mode });
      return { content: 'The user approved the plan, and plan mode has ended. Carry it out.' };
    }
    const next = feedback.trim() ? `They say: ${feedback.trim()}` : 'Ask them what to change.';
    return { content: `The user did not approve the plan, so plan mode goes on. ${next}` };
  },
});
