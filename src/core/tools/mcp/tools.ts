// Decides which servers a run needs. The MCP client is loaded only if it needs one.

import { namesTool, parseRule } from '../../config/rules.ts';
import type { RunContext } from '../../context/run-context.ts';
import { messageOf } from '../../system/errors.ts';
import type { Tool } from '../tool.ts';
import type { ServerPool, ServerUse } from './pool.ts';

export interface McpTools {
  readonly tools: readonly Tool[];
  /** A sentence for each server or tool that the agent should have and lacks. */
  readonly missing: readonly string[];
}

export async function mcpTools(
  context: RunContext,
  pool: ServerPool,
  offered: (name: string) => boolean,
): Promise<McpTools> {
  const agent = context.agent();
  const listed = (agent.tools ?? [])
    .flatMap((text) => parseRule(text) ?? [])
    .filter(({ tool }) => tool.startsWith('mcp__'));
  if (agent.tools && listed.length === 0 && agent.mcpServers.length === 0) return { tools: [], missing: [] };

  const { byName: configured, problems } = context.config().servers();
  const servers = new Map([...configured].map(([name, { config }]) => [name, serverUse(name, config, false)]));
  const missing = [...problems];
  for (const { name, inline } of agent.mcpServers) {
    if (inline !== undefined) servers.set(name, serverUse(name, inline, true));
    if (!servers.has(name)) missing.push(`The MCP server "${name}" is not configured. Add it to .mcp.json.`);
  }
  const needed = [...servers.values()]
    .filter(
      ({ prefix }) => offered(`${prefix}*`) || listed.some(({ tool }) => tool.startsWith(prefix) && offered(tool)),
    )
    .toSorted((a, b) => (a.name < b.name ? -1 : 1));

  for (const { name } of agent.mcpServers) {
    if (!servers.has(name) || needed.some((use) => use.name === name)) continue;
    missing.push(
      `The MCP server "${name}" is left out, since "tools" does not list mcp__${name}, or a rule denies it.`,
    );
  }

  const opened = await Promise.allSettled(
    needed.map(async (use) => {
      const { serverTools } = await import('./remote-tool.ts');
      return serverTools(await pool.acquire(context, use), use, context.signal, offered);
    }),
  );
  context.signal.throwIfAborted();
  const found = opened.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
  const tools = [...new Map(found.map((tool) => [tool.name, tool])).values()];
  missing.push(...opened.flatMap((result) => (result.status === 'rejected' ? [messageOf(result.reason)] : [])));
  const explained = needed.filter((_, index) => opened[index]?.status === 'rejected');
  const absent = listed
    .filter((rule) => offered(rule.tool) && !tools.some(({ name }) => namesTool(rule, name)))
    .filter(({ tool }) => !explained.some(({ prefix }) => `${tool}__`.startsWith(prefix)));
  if (absent.length > 0) missing.push(`No MCP server offers ${absent.map(({ tool }) => tool).join(', ')}.`);
  return { tools, missing };
}

function serverUse(name: string, config: unknown, inline: boolean): ServerUse {
  return { name, prefix: `mcp__${name.replace(/[^\w-]/g, '_')}__`, config, inline };
}
