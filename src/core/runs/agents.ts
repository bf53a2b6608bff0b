import type { RunSummary } from '../../protocol/summary.ts';
import type { Agent } from '../definitions/agent.ts';
import { findAgent } from '../definitions/discover.ts';
import type { Workspace } from '../workspace.ts';
import prompt from './prompts/main.md';

/** Leads a conversation for which no agent was chosen. Conducted runs use it too, for its lack of limits. */
export const MAIN_AGENT: Agent = {
  name: 'main',
  description: 'The main conversation',
  prompt,
  source: 'built-in',
  hash: 'main',
  disallowedTools: [],
  skills: [],
  mcpServers: [],
  hooks: [],
};

export function isConducted({ kind }: Pick<RunSummary, 'kind'>): boolean {
  return kind !== 'chat' && kind !== 'agent';
}

export function agentOf(workspace: Workspace, run: Pick<RunSummary, 'kind' | 'agent' | 'asAgent'>): Agent {
  return run.kind === 'agent' || run.asAgent ? findAgent(workspace, run.agent) : MAIN_AGENT;
}
