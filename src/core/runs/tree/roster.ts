// The agents that a run may delegate to, as its model is told of them.

import { toBlocks } from '../../../protocol/wire.ts';
import type { Agent } from '../../config/agents/agent.ts';
import { listOf, nameIn } from '../../context/catalogue.ts';
import { delegatesFor } from '../../context/tool-list.ts';
import type { Run } from '../state/run.ts';
import guidance from './roster.md';

export function delegatesOf({ context }: Run): Agent[] {
  return delegatesFor(context.config(), context.agent());
}

export function rosterSection(roster: readonly string[]): string {
  return `${guidance}\n${roster.join('\n')}`;
}

/** The system prompt is frozen, so a change reaches an open conversation as a message. */
export function announceRoster(run: Run): void {
  if (!run.history.prepared?.tools.some((tool) => tool.name === 'Agent')) return;
  const roster = listOf(delegatesOf(run)).lines;
  const [known, names] = [new Set(run.history.roster), new Set(roster.map(nameIn))];
  const added = roster.filter((line) => !known.has(line));
  const removed = [...known].map(nameIn).filter((name) => !names.has(name));
  const news = [
    ...(added.length > 0 ? ['These agents are new or changed:', ...added] : []),
    ...(removed.length > 0 ? [`These agents are gone: ${removed.join(', ')}`] : []),
  ];
  if (news.length > 0)
    run.record({ type: 'message', from: 'note', content: toBlocks(news.join('\n')), quiet: true, roster });
}
