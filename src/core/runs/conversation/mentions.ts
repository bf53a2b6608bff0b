// The agents that lead a message as `@name`, `@agent-name` or `@"name (agent)"`. Any other `@word` is just text.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type InputBlock, toBlocks } from '../../../protocol/wire.ts';
import { findAgent } from '../../config/agents/discover.ts';
import type { Config } from '../../config/config.ts';
import { shortName } from '../../config/names.ts';
import { UserError } from '../../system/errors.ts';
import { nearest } from '../../system/spelling.ts';

export interface Mentions {
  readonly agents: readonly string[];
  /** The message without them. */
  readonly task: readonly InputBlock[];
}

const MENTION = /^[\s,]*@(?:["“]([^"“”\n]+?)(?: \(agent\))?["”]|([^\s@]+))/;
/** What may stand between two mentions. */
const CONJUNCTION = /^[\s,]*(?:(?:and|&|\+|및|그리고)\s+|[、と和])?(?=@)/i;
/** What may follow a name and is no part of the task: a Korean particle, and punctuation. */
const ENDING = /^(?:으?로|에게|한테|[와과을를이가은는도아야]|이?랑|하고)?[,:;.!?]*(?=[\s@]|$)/;
/** These scripts put no space after a Latin word. */
const UNSPACED = /^[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}、，：]/u;

export function leadingMentions(config: Config, content: readonly InputBlock[]): Mentions {
  const [first, ...attachments] = content;
  if (first?.type !== 'text' || !MENTION.test(first.text)) return { agents: [], task: content };
  const full = [...config.agentsByName().keys()];
  // A short name that two plugins share counts too, so that the user is told to choose.
  const names = [...full, ...full.map(shortName)];
  const agents: string[] = [];
  let rest = first.text;
  let mention = firstMention(config, names, rest);
  while (mention) {
    agents.push(findAgent(config, mention.name).name);
    rest = mention.rest.replace(ENDING, '');
    mention = firstMention(config, names, rest.replace(CONJUNCTION, ''));
  }
  const task = [...toBlocks(rest.trim()), ...attachments];
  if (agents.length > 0 && task.length === 0) throw new UserError(`Say what ${agents.join(' and ')} should do.`);
  return { agents, task };
}

/** The name may be a mistyped one, so that a slip does not send the task to the main model, with all its tools. */
function firstMention(
  config: Config,
  names: readonly string[],
  text: string,
): { name: string; rest: string } | undefined {
  const match = MENTION.exec(text);
  if (!match) return undefined;
  const [whole, quoted, plain = ''] = match;
  const word = quoted ?? plain;
  const rest = text.slice(whole.length);
  if (names.includes(word) || whole.includes(' (agent)')) return { name: word, rest };
  if (existsSync(join(config.workspace.root, word))) return undefined;

  const written = names.some((name) => name.startsWith('agent-') && word.startsWith(name))
    ? word
    : word.replace(/^agent-/, '');
  const endsAt = ({ length }: string): boolean =>
    ENDING.test(written.slice(length)) ||
    (/\w/.test(written.charAt(length - 1)) && UNSPACED.test(written.slice(length)));
  const [name] = names.filter((each) => written.startsWith(each) && endsAt(each)).sort((a, b) => b.length - a.length);
  if (name) return { name, rest: written.slice(name.length) + rest };

  const bare = written.replace(/(?<=\w)\p{sc=Hangul}*[,:]?$/u, '');
  const isMistyped = !/[./]/.test(bare) && (written !== word || nearest(bare, names));
  return isMistyped ? { name: bare, rest } : undefined;
}
