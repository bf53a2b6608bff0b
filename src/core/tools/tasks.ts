// The Task tools, which change the run's to-do list one item at a time.
import * as z from 'zod';
import type { Todo, ToolResult } from '../../protocol/events.ts';
import type { Access } from '../permissions/access.ts';
import { UserError } from '../system/errors.ts';
import { defineTool, type Tool, type ToolContext } from './tool.ts';

const MAX_TASKS = 100;

type Task = Todo & { readonly id: string };

const access = (): Access => ({ kind: 'none', inOrder: true });
const id = z.coerce.string<string>();
const fields = z.object({
  subject: z.string().min(1).max(500),
  description: z.string().max(5000).optional(),
  activeForm: z.string().max(500).optional().describe('Shown while in progress'),
  metadata: z.record(z.string(), z.unknown()).optional(),
});

const create = defineTool({
  name: 'TaskCreate',
  description: 'Adds a task to your to-do list, which the user sees.',
  input: fields,
  access,
  async run({ subject, activeForm, ...rest }, context) {
    const tasks = tasksOf(context);
    if (tasks.length >= MAX_TASKS) throw new UserError(`The list has ${MAX_TASKS} tasks. Delete some first.`);
    const next = String(Math.max(0, ...tasks.map((task) => Number(task.id))) + 1);
    const task: Task = { ...rest, id: next, content: subject, activeForm: activeForm || subject, status: 'pending' };
    return changed(`Task #${next} created: ${subject}`, [...tasks, task]);
  },
});

const update = defineTool({
  name: 'TaskUpdate',
  description: 'Changes a task. Mark it in_progress when you start it, and completed when it is done.',
  input: z.object({
    taskId: id,
    ...fields.partial().shape,
    status: z.enum(['pending', 'in_progress', 'completed', 'deleted']).optional(),
    owner: z.string().optional(),
    addBlocks: z.array(id).optional().describe('Tasks that must wait for this one'),
    addBlockedBy: z.array(id).optional(),
  }),
  access,
  async run({ taskId, subject, status, metadata, addBlocks = [], addBlockedBy = [], ...rest }, context) {
    const tasks = tasksOf(context);
    const task = find(tasks, taskId);
    if (status === 'deleted') {
      const others = tasks.filter((each) => each !== task);
      const freed = others.map((each) => ({
        ...each,
        blockedBy: each.blockedBy?.filter((other) => other !== task.id),
      }));
      return changed(`Task #${task.id} deleted.`, freed);
    }
    const blocked = addBlocks.map((each) => find(tasks, each));
    const blockers = addBlockedBy.map((each) => find(tasks, each));
    if ([...blocked, ...blockers].includes(task)) throw new UserError('A task cannot wait for itself.');
    const revised: Task = {
      ...waitingFor(task, blockers),
      ...rest,
      content: subject ?? task.content,
      status: status ?? task.status,
      metadata: metadata ? { ...task.metadata, ...metadata } : task.metadata,
    };
    const all = tasks.map((each) => (each === task ? revised : waitingFor(each, blocked.includes(each) ? [task] : [])));
    return changed(lineOf(revised, all), all);
  },
});

const get = defineTool({
  name: 'TaskGet',
  description: 'Gives a task with its description.',
  input: z.object({ taskId: id }),
  access,
  async run({ taskId }, context) {
    const tasks = tasksOf(context);
    const task = find(tasks, taskId);
    return {
      content: [lineOf(task, tasks), task.description, JSON.stringify(task.metadata)].filter(Boolean).join('\n'),
    };
  },
});

const list = defineTool({
  name: 'TaskList',
  description: 'Lists your tasks.',
  input: z.object({}),
  access,
  async run(_, context) {
    const tasks = tasksOf(context);
    return { content: tasks.map((task) => lineOf(task, tasks)).join('\n') || 'There are no tasks.' };
  },
});

export const TASK_TOOLS: readonly Tool[] = [create, update, get, list];

/** TodoWrite's items have no ids, so they go by position. */
function tasksOf(context: ToolContext): Task[] {
  return context.todos().map((todo, index) => ({ ...todo, id: todo.id ?? String(index + 1) }));
}

function find(tasks: readonly Task[], written: string): Task {
  const task = tasks.find((each) => each.id === written.replace(/^#/, ''));
  if (task) return task;
  throw new UserError(
    `There is no task ${written}. The ids are: ${tasks.map((each) => each.id).join(', ') || 'none'}.`,
  );
}

function waitingFor(task: Task, others: readonly Task[]): Task {
  if (others.length === 0) return task;
  return { ...task, blockedBy: [...new Set([...(task.blockedBy ?? []), ...others.map((each) => each.id)])] };
}

function lineOf({ id: own, status, content, owner, blockedBy = [] }: Task, tasks: readonly Task[]): string {
  const open = tasks.filter((each) => blockedBy.includes(each.id) && each.status !== 'completed');
  const waits = open.length > 0 && `(waits for ${open.map((each) => `#${each.id}`).join(', ')})`;
  return [`#${own} [${status}] ${content}`, owner && `(${owner})`, waits].filter(Boolean).join(' ');
}

function changed(content: string, todos: readonly Task[]): ToolResult {
  return { content, details: { kind: 'todos', todos } };
}
