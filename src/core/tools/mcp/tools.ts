// Decides which servers a run needs. The MCP client is loaded only if it needs one.

import { namesTool, parseRule } from '../../config/rules.ts';
import type { RunContext } from '../../context/run-context.ts';
import { rulesInForce } from '../../permissions/policy.ts';
import { messageOf } from '../../system/errors.ts';
import type { Tool } from '../tool.ts';
import { type ServerPool, type ServerUse, serverUse } from './pool.ts';
import type { Server } from './server.ts';

const RESOURCE_TOOLS = ['ListMcpResourcesTool', 'ReadMcpResourceTool'];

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
  // An agent that lists a resource tool and no server means the resources of all.
  const wantsAll = listed.length === 0 && agent.tools?.some((tool) => RESOURCE_TOOLS.includes(tool));
  if (agent.tools && listed.length === 0 && agent.mcpServers.length === 0 && !wantsAll)
    return { tools: [], missing: [] };

  const { byName: configured, problems } = context.config().servers();
  const servers = new Map([...configured].map(([name, { config }]) => [name, serverUse(name, config)]));
  const missing = [...problems];
  for (const { name, inline } of agent.mcpServers) {
    if (inline !== undefined) servers.set(name, serverUse(name, inline, true));
    if (!servers.has(name)) missing.push(`The MCP server "${name}" is not configured. Add it to .mcp.json.`);
  }
  const { deny } = rulesInForce(context.config(), agent);
  const isNeeded = ({ prefix }: ServerUse): boolean =>
    wantsAll
      ? !deny.some((rule) => namesTool(rule, `${prefix}*`))
      : offered(`${prefix}*`) || listed.some(({ tool }) => tool.startsWith(prefix) && offered(tool));
  const needed = [...servers.values()].filter(isNeeded).toSorted((a, b) => (a.name < b.name ? -1 : 1));

  for (const { name } of agent.mcpServers) {
    if (!servers.has(name) || needed.some((use) => use.name === name)) continue;
    missing.push(
      `The MCP server "${name}" is left out, since "tools" does not list mcp__${name}, or a rule denies it.`,
    );
  }

  const opened = await Promise.allSettled(
    needed.map(async (use) => {
      const { serverTools } = await import('./remote-tool.ts');
      const server = await pool.acquire(context, use);
      const { listPrompts } = await import('./prompts.ts');
      // Only for the list of commands, so the run does not wait for it.
      if (!use.inline) listPrompts(server, context).catch(() => {});
      const { hasResources } = await server.describe(context.signal);
      return { server, hasResources, ...(await serverTools(server, use, context.signal, offered)) };
    }),
  );
  context.signal.throwIfAborted();
  const started = opened.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
  const tools = [...new Map(started.flatMap((each) => each.tools).map((tool) => [tool.name, tool])).values()];
  missing.push(...started.flatMap(({ leftOut }) => leftOut));
  missing.push(...opened.flatMap((result) => (result.status === 'rejected' ? [messageOf(result.reason)] : [])));
  const explained = needed.filter((_, index) => opened[index]?.status === 'rejected');
  const absent = listed
    .filter((rule) => offered(rule.tool) && !tools.some(({ name }) => namesTool(rule, name)))
    .filter(({ tool }) => !explained.some(({ prefix }) => `${tool}__`.startsWith(prefix)));
  if (absent.length > 0) missing.push(`No MCP server offers ${absent.map(({ tool }) => tool).join(', ')}.`);
  const withResources = started.flatMap(({ server, hasResources }) => (hasResources ? server : []));
  return { tools: [...tools, ...(await resourceToolsFor(withResources)).filter(({ name }) => offered(name))], missing };
}

async function resourceToolsFor(servers: readonly Server[]): Promise<Tool[]> {
  return servers.length > 0 ? (await import('./resources.ts')).resourceTools(servers) : [];
}
