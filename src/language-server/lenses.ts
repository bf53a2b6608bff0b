import type { Command } from 'vscode-languageserver';
import type { AgentEntry } from '../core/config/index.ts';
import { discoverAgents, readConfig } from '../core/config/index.ts';
import { headline } from '../protocol/format.ts';
import type { Source } from './kind.ts';

/** The agents that a document defines, as it was last saved. */
export function entriesOf({ workspace, file }: Source): AgentEntry[] {
  return discoverAgents(readConfig(workspace)).filter((entry) => entry.file === file);
}

/** Of several agents with one name, only the active one can run. The others say why they cannot. */
export function commandsFor({ name, status, reason }: AgentEntry): Command[] {
  if (status === 'broken') return [];
  if (status !== 'active') return [{ title: headline(reason ?? status, 120), command: '' }];
  return [
    { title: '$(play) Run', command: 'deputy.runAgent', arguments: [name] },
    { title: 'Chat', command: 'deputy.chatAsAgent', arguments: [name] },
    { title: 'Explain', command: 'deputy.explainAgent', arguments: [name] },
  ];
}
