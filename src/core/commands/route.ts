// What the engine does with a chat message that may begin with `/name`. The resolver loads only for such a message.

import type { StartCommand } from '../../protocol/commands.ts';
import { type Content, textOf, toBlocks } from '../../protocol/wire.ts';
import type { Config } from '../config/config.ts';
import type { SkillCall } from '../config/skills/skill.ts';
import type { Host } from '../context/host.ts';
import type { RunContext } from '../context/run-context.ts';
import { UserError } from '../system/errors.ts';
import type { PromptCall } from '../tools/mcp/prompts.ts';
import type { Resolved } from './index.ts';

export function isLikeCommand(content: Content): boolean {
  return /^\s*\//.test(textOf(toBlocks(content).slice(0, 1)));
}

async function resolve(config: Config, content: Content): Promise<Resolved | undefined> {
  if (!isLikeCommand(content)) return undefined;
  return (await import('./index.ts')).resolveCommand(config, textOf(toBlocks(content).slice(0, 1)));
}

/** Refuses a `/name` that cannot start, before anything is journalled. If it is a workflow, this gives its start. */
export async function checkCommand(
  config: Config,
  host: Host,
  content: Content,
): Promise<Extract<StartCommand, { type: 'orchestrate' }> | undefined> {
  const resolved = await resolve(config, content);
  if (!resolved) return undefined;
  if (resolved.kind === 'built-in') throw new UserError(`/${resolved.name} works only in the editor's chat.`);
  await host.requireTrust?.(resolved.toTrust, true);
  return resolved.kind === 'workflow' ? resolved.start : undefined;
}

/** The command, skill or MCP prompt that a message names, as its file is when the chat gets to the message. */
export async function skillCallIn(context: RunContext, content: Content): Promise<SkillCall | PromptCall | undefined> {
  const resolved = await resolve(context.config(), content);
  if (resolved?.kind !== 'skill' && resolved?.kind !== 'prompt') return undefined;
  await context.host.requireTrust?.(resolved.toTrust, false);
  return resolved.call;
}
