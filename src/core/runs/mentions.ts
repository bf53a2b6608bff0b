import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type InputBlock, toBlocks } from '../../protocol/wire.ts';
import { discoverAgents, findAgent } from '../definitions/discover.ts';
import { nearest } from '../definitions/spelling.ts';
import { UserError } from '../errors.ts';
import type { Workspace } from '../workspace.ts';

export interface Mentions {
  readonly agents: readonly string[];
  /** The message without them. */
  readonly task: readonly InputBlock[];
}

const MENTION = /^[\s,]*@(?:["“]([^"“”\n]+?)(?: \(agent\))?["”]|([^\s@]+?)[,:]?(?=\s|$))/;

/** The agents that lead a message as `@name`, `@agent-name` or `@"name (agent)"`. Any other `@word` is just text. */
export function leadingMentions(workspace: Workspace, content: readonly InputBlock[]): Mentions {
  const [first, ...attachments] = content;
  if (first?.type !== 'text' || !MENTION.test(first.text)) return { agents: [], task: content };
  const names = new Set(discoverAgents(workspace).flatMap((entry) => (entry.status === 'ignored' ? [] : entry.name)));
  const agents: string[] = [];
  let rest = first.text;
  for (let match = MENTION.exec(rest); match; match = MENTION.exec(rest)) {
    const word = match[1] ?? match[2] ?? '';
    const surelyAgent = match[0].includes(' (agent)') || /^agent-[^./]+$/.test(word);
    // A slip of the finger must not send the task to the main model, with all its tools.
    const mistyped = !/[./]/.test(word) && nearest(word, names) && !existsSync(join(workspace.root, word));
    if (!names.has(word) && !surelyAgent && !mistyped) break;
    agents.push(findAgent(workspace, names.has(word) ? word : word.replace(/^agent-/, '')).name);
    rest = rest.slice(match[0].length);
  }
  const task = [...toBlocks(rest.trim()), ...attachments];
  if (agents.length > 0 && task.length === 0) throw new UserError(`Say what ${agents.join(' and ')} should do.`);
  return { agents, task };
}
