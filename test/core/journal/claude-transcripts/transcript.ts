// Builders for transcripts in Claude Code's format.
import { join } from 'node:path';
import type { Project } from '../../../support/project.ts';

/** Its last group is all digits, like the number of a child in Deputy's ids. */
export const SESSION = '0a1b2c3d-0000-4000-8000-123456789012';

export function sessionsDir({ dir, home }: Project): string {
  return join(home, '.claude/projects', dir.replace(/[^a-zA-Z0-9]/g, '-'));
}

export function user(content: unknown): object {
  return { type: 'user', timestamp: new Date().toISOString(), message: { role: 'user', content } };
}

export function assistant(id: string, block: object, stop_reason: string | null, output_tokens = 10): object {
  const message = {
    id,
    model: 'claude-sonnet-5-6',
    content: [block],
    stop_reason,
    usage: { input_tokens: 1000, output_tokens },
  };
  return { type: 'assistant', timestamp: new Date().toISOString(), message };
}

export function jsonl(...records: readonly object[]): string {
  return records.map((record) => `${JSON.stringify(record)}\n`).join('');
}

/** A session whose subagent `scout` has just been given its task. Gives the path of the subagent's transcript. */
export function startSession(project: Project): string {
  const session = join(sessionsDir(project), SESSION);
  const input = { subagent_type: 'scout', description: 'Find the tax rules', prompt: 'Where is tax added?' };
  project.write({
    [`${session}.jsonl`]: jsonl(
      user('Explain the prices'),
      assistant('m1', { type: 'tool_use', id: 't1', name: 'Agent', input }, 'tool_use'),
    ),
    [`${session}/subagents/agent-a1.meta.json`]: {
      agentType: 'scout',
      description: input.description,
      toolUseId: 't1',
    },
    [`${session}/subagents/agent-a1.jsonl`]: jsonl(user(input.prompt)),
  });
  return `${session}/subagents/agent-a1.jsonl`;
}
