// The agents that a run may delegate to, as its model is told of them.
import { toBlocks } from '../../../protocol/wire.ts';
import { activeAgents } from '../../config/agents/discover.ts';
import { mayDelegateTo } from '../../permissions/offer.ts';
import { clip } from '../../system/text.ts';
import type { Run } from '../state/run.ts';
import guidance from './roster.md';

/** Descriptions are cut so that the list fits this many characters, though never below the shortest length. */
const ROOM = 60_000;
const DESCRIPTION_LENGTH = { longest: 2000, shortest: 120 };

export function rosterOf({ context }: Run): string[] {
  const [config, self] = [context.config(), context.agent()];
  const agents = activeAgents(config).filter(({ name }) => mayDelegateTo(config, self, name));
  const length = Math.max(DESCRIPTION_LENGTH.shortest, Math.min(DESCRIPTION_LENGTH.longest, ROOM / agents.length));
  return agents.map(({ name, description }) => `- ${name}: ${clip(description.replace(/\s+/g, ' ').trim(), length)}`);
}

export function rosterSection(roster: readonly string[]): string {
  return `${guidance}\n${roster.join('\n')}`;
}

/** The system prompt is frozen, so a change reaches an open conversation as a message. */
export function announceRoster(run: Run): void {
  if (!run.history.prepared?.tools.some((tool) => tool.name === 'Agent')) return;
  const roster = rosterOf(run);
  const nameOf = (line: string): string => line.slice(2, line.indexOf(': '));
  const [known, names] = [new Set(run.history.roster), new Set(roster.map(nameOf))];
  const added = roster.filter((line) => !known.has(line));
  const removed = [...known].map(nameOf).filter((name) => !names.has(name));
  const news = [
    ...(added.length > 0 ? ['These agents are new or changed:', ...added] : []),
    ...(removed.length > 0 ? [`These agents are gone: ${removed.join(', ')}`] : []),
  ];
  if (news.length > 0)
    run.record({ type: 'message', from: 'note', content: toBlocks(news.join('\n')), quiet: true, roster });
}
