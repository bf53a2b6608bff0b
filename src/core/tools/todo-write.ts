import * as z from 'zod';
import { defineTool } from './tool.ts';

const todo = z.object({
  content: z.string().min(1),
  status: z.enum(['pending', 'in_progress', 'completed']),
  activeForm: z.string().optional().describe('Shown while in progress, such as "Running the tests"'),
});

export const todoWrite = defineTool({
  name: 'TodoWrite',
  description:
    'Replaces your to-do list, which the user sees. Use it for work of several steps, and update it along with your ' +
    'other calls.',
  input: z.object({ todos: z.array(todo).max(100) }),
  access: () => ({ kind: 'none', inOrder: true }),
  async run(request) {
    const todos = request.todos.map((item) => ({ ...item, activeForm: item.activeForm || item.content }));
    const done = todos.filter(({ status }) => status === 'completed').length;
    return { content: `${done} of ${todos.length} done.`, details: { kind: 'todos', todos } };
  },
});
