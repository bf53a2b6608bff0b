// A server's prompts as commands. Listing commands must start no server, so the prompts last seen are kept in a file.
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import type { InputBlock } from '../../../protocol/wire.ts';
import type { Config } from '../../config/config.ts';
import { cite, namesTool } from '../../config/rules.ts';
import { splitArguments } from '../../config/skills/template.ts';
import type { RunContext } from '../../context/run-context.ts';
import { rulesInForce } from '../../permissions/policy.ts';
import { attempt, UserError } from '../../system/errors.ts';
import { didYouMean, nearest } from '../../system/spelling.ts';
import { readStored, updateStored } from '../../system/stored.ts';
import { recordOf } from '../../system/values.ts';
import type { Workspace } from '../../system/workspace.ts';
import { type ServerPool, type ServerUse, serverUse } from './pool.ts';
import type { Server } from './server.ts';

const prompt = z.object({
  name: z.string(),
  description: z.string().catch(''),
  arguments: z.array(z.object({ name: z.string(), required: z.boolean().catch(false) })).catch([]),
});
const FORMAT = { version: 1, schema: z.object({ servers: z.record(z.string(), z.array(prompt)) }) };

type Prompt = z.infer<typeof prompt>;

/** A typed `/mcp__server__prompt`. */
export interface PromptCall {
  readonly server: ServerUse;
  readonly name: string;
  readonly args: string;
}

export interface KnownPrompt extends Omit<PromptCall, 'args'> {
  readonly description: string;
  readonly hint: string;
  /** The file that configures its server. */
  readonly file: string;
}

export function knownPrompts(config: Config): KnownPrompt[] {
  return Object.entries(remembered(config.workspace)).flatMap(([name, prompts]) => {
    const configured = config.servers().byName.get(name);
    if (!configured) return [];
    const server = serverUse(name, configured.config);
    const { file } = configured;
    return prompts.map((each) => ({
      server,
      file,
      name: nameOf(server, each),
      description: each.description,
      hint: hintOf(each),
    }));
  });
}

/** The configured server whose commands begin like this one. */
export function serverOfCommand(config: Config, name: string): ServerUse | undefined {
  if (!name.startsWith('mcp__')) return undefined;
  const servers = [...config.servers().byName].map(([each, server]) => serverUse(each, server.config));
  return servers.find(({ prefix }) => name.startsWith(prefix));
}

/** Asks a server for its prompts, and remembers them. */
export async function listPrompts(server: Server, { workspace, signal }: RunContext): Promise<Prompt[]> {
  const prompts = (await server.list('prompts', signal)).map((each) => prompt.parse(each));
  if (!isDeepStrictEqual(remembered(workspace)[server.name] ?? [], prompts)) {
    attempt(() =>
      updateStored(pathOf(workspace), FORMAT, (stored) => ({
        servers: { ...stored?.servers, [server.name]: prompts },
      })),
    );
  }
  return prompts;
}

/** The prompt's messages, as one message for the model. */
export async function promptContent(context: RunContext, pool: ServerPool, call: PromptCall): Promise<InputBlock[]> {
  const denial = rulesInForce(context.config(), context.agent()).deny.find((rule) => namesTool(rule, call.name));
  if (denial) throw new UserError(`/${call.name} is denied by ${cite(denial)}.`);
  const server = await pool.acquire(context, call.server);
  const byName = new Map((await listPrompts(server, context)).map((each) => [nameOf(call.server, each), each]));
  const found = byName.get(call.name);
  if (!found) {
    const advice = didYouMean(nearest(call.name, byName.keys())) || ' See its prompts with: deputy commands.';
    throw new UserError(`The MCP server "${server.name}" has no prompt for /${call.name}.${advice}`);
  }
  const params = { name: found.name, arguments: valuesOf(found, call) };
  const { messages } = await server.request('prompts/get', params, context.signal);
  const blocks = [messages].flat().flatMap((message) => recordOf(message).content ?? []);
  return (await import('./content.ts')).contentOf(blocks, context);
}

/** `name=value` sets one by name, and the other words fill the rest in order. The last takes all that is left. */
function valuesOf(found: Prompt, { name: command, args }: PromptCall): Record<string, string> {
  const names = found.arguments.map(({ name }) => name);
  const values = new Map<string, string>();
  const words = splitArguments(args).filter((word) => {
    const name = names.find((each) => word.startsWith(`${each}=`));
    return name === undefined || !values.set(name, word.slice(name.length + 1));
  });
  const open = names.filter((name) => !values.has(name));
  for (const name of open) {
    if (words.length > 0) values.set(name, words.splice(0, name === open.at(-1) ? words.length : 1).join(' '));
  }
  if (words.length > 0 || found.arguments.some(({ name, required }) => required && !values.has(name))) {
    throw new UserError(`/${command} takes ${hintOf(found) || 'no arguments'}.`);
  }
  return Object.fromEntries(values);
}

function nameOf({ prefix }: ServerUse, { name }: Prompt): string {
  return prefix + name.replace(/[^\p{L}\p{N}_-]/gu, '_');
}

function hintOf(found: Prompt): string {
  return found.arguments.map(({ name, required }) => (required ? `<${name}>` : `[${name}]`)).join(' ');
}

function remembered(workspace: Workspace): Record<string, Prompt[]> {
  return attempt(() => readStored(pathOf(workspace), FORMAT))?.servers ?? {};
}

function pathOf({ projectStore }: Workspace): string {
  return join(projectStore, 'mcp-prompts.json');
}
