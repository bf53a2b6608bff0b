// A user's message to a chat: it passes hooks, and its leading @-mentions start agents directly.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type InputBlock, textOf, toBlocks } from '../../../protocol/wire.ts';
import { discoverAgents, findAgent } from '../../config/agents/discover.ts';
import type { Config } from '../../config/config.ts';
import { fireHooks } from '../../hooks/fire.ts';
import { UserError } from '../../system/errors.ts';
import { nearest } from '../../system/spelling.ts';
import type { Run } from '../state/run.ts';
import type { Delegation } from '../tree/children.ts';
import { announceRoster } from '../tree/roster.ts';

export interface Mentions {
  readonly agents: readonly string[];
  /** The message without them. */
  readonly task: readonly InputBlock[];
}

const MENTION = /^[\s,]*@(?:["“]([^"“”\n]+?)(?: \(agent\))?["”]|([^\s@]+?)[,:]?(?=\s|$))/;

/** The agents that lead a message as `@name`, `@agent-name` or `@"name (agent)"`. Any other `@word` is just text. */
export function leadingMentions(config: Config, content: readonly InputBlock[]): Mentions {
  const [first, ...attachments] = content;
  if (first?.type !== 'text' || !MENTION.test(first.text)) return { agents: [], task: content };
  const names = new Set(discoverAgents(config).flatMap((entry) => (entry.status === 'ignored' ? [] : entry.name)));
  const agents: string[] = [];
  let rest = first.text;
  for (let match = MENTION.exec(rest); match; match = MENTION.exec(rest)) {
    const word = match[1] ?? match[2] ?? '';
    const surelyAgent = match[0].includes(' (agent)') || /^agent-[^./]+$/.test(word);
    // A slip of the finger must not send the task to the main model, with all its tools.
    const mistyped = !/[./]/.test(word) && nearest(word, names) && !existsSync(join(config.workspace.root, word));
    if (!names.has(word) && !surelyAgent && !mistyped) break;
    agents.push(findAgent(config, names.has(word) ? word : word.replace(/^agent-/, '')).name);
    rest = rest.slice(match[0].length);
  }
  const task = [...toBlocks(rest.trim()), ...attachments];
  if (agents.length > 0 && task.length === 0) throw new UserError(`Say what ${agents.join(' and ')} should do.`);
  return { agents, task };
}

/** Journals a message, and starts the agents that it mentions. Throws when a hook refuses it. */
export async function acceptUserMessage(
  run: Run,
  delegation: Delegation,
  content: readonly InputBlock[],
  { agents, task }: Mentions,
): Promise<void> {
  const hooks = await fireHooks(run.context, 'UserPromptSubmit', { prompt: textOf(content) });
  const refusal = hooks.halt ?? hooks.block;
  if (refusal !== undefined) throw new Error(`A hook kept your message from the model: ${refusal}`);
  run.signal.throwIfAborted();

  if (agents.length === 0) announceRoster(run);
  run.addMessage('user', content, { quiet: agents.length > 0 });
  run.addMessage('hook', hooks.additionalContext.join('\n'), { quiet: true });
  for (const agent of agents) delegation.spawn(run, { agent, task, direct: true, maxTurns: run.maxTurns });
}

export async function startSession(run: Run): Promise<void> {
  const hooks = await fireHooks(run.context, 'SessionStart', { source: run.history.task ? 'resume' : 'startup' });
  run.addMessage('hook', hooks.additionalContext.join('\n'), { quiet: true });
}
