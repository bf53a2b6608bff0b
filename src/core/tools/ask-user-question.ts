import * as z from 'zod';
import { UserError } from '../system/errors.ts';
import { defineTool } from './tool.ts';

const question = z.object({
  question: z.string().min(1),
  header: z.string().default('').describe('One or two words'),
  options: z
    .array(z.object({ label: z.string().min(1), description: z.string().default('') }))
    .max(8)
    .default([]),
  multiSelect: z.boolean().default(false),
});

export const askUserQuestion = defineTool({
  name: 'AskUserQuestion',
  description:
    'Asks the user to decide what you cannot find out or sensibly assume. They pick from your options or answer ' +
    'in their own words.',
  input: z.object({ questions: z.array(question).min(1).max(4) }),
  access: () => ({ kind: 'none' }),
  async run({ questions }, context) {
    const reply = await context.ask('questions', { questions });
    if (!reply) {
      const where = context.isBackground() ? 'while you run in the background' : 'here';
      throw new UserError(`Nobody can answer ${where}. Make a careful choice, and name it in your answer.`);
    }
    const lines = questions.map(
      ({ question }, index) => `${question}\n${reply.answers[index]?.join(', ') || '(no answer)'}`,
    );
    return { content: lines.join('\n\n') };
  },
});
