// Tools, agents and skills on demand. The request stays as it was frozen, so this works on every provider.

import * as z from 'zod';
import { CALL_TOOL } from '../../protocol/wire.ts';
import { type Entry, listOf } from '../context/catalogue.ts';
import { UserError } from '../system/errors.ts';
import type { Environment } from '../system/workspace.ts';
import { bounded } from './bounds.ts';
import { defineTool, type Tool } from './tool.ts';
import { specOf } from './toolbox.ts';

export const TOOL_SEARCH = 'ToolSearch';
const MAX_MATCHES = 6;
/** Below this, the definitions cost less than the request that would look one up. */
const MAX_SENT_CHARACTERS = 20_000;
/** Copilot and Chat Completions refuse more. */
const MAX_SENT_TOOLS = 128;

/** What a run can look up. */
export interface Catalogue {
  readonly tools: readonly Tool[];
  readonly agents: readonly Entry[];
  readonly skills: readonly Entry[];
}

/** The MCP tools whose definitions stay out of the requests: all of them, or none. */
export function deferredOf(tools: readonly Tool[], env: Environment): Tool[] {
  const remote = tools.filter(({ name }) => name.startsWith('mcp__'));
  const chosen = /^(true|1)$|^(false|0)$/i.exec(env.ENABLE_TOOL_SEARCH ?? '');
  const defers = chosen ? chosen[1] !== undefined : JSON.stringify(remote.map(specOf)).length > MAX_SENT_CHARACTERS;
  return defers || tools.length >= MAX_SENT_TOOLS ? remote : [];
}

export function deferredSection(tools: readonly Tool[]): string {
  const how = `Get the input of these with ${TOOL_SEARCH}, and call them through ${CALL_TOOL}.`;
  return ['# More tools', how, listOf(tools).lines.join('\n')].join('\n\n');
}

export function toolSearch(catalogue: () => Catalogue): Tool {
  return defineTool({
    name: TOOL_SEARCH,
    description: 'Your lists of tools, agents and skills are shortened. This gives the entries that match in full.',
    input: z.object({ query: z.string().min(1).max(2000).describe('Names, or words for what you need') }),
    isImplicit: true,
    access: () => ({ kind: 'none' }),
    async run({ query }, context) {
      const { tools, agents, skills } = catalogue();
      const described =
        (kind: string) =>
        ({ name, description }: Entry) => ({ name, description, text: `${kind} ${name}: ${description.trim()}` });
      const matches = await search(query, [
        ...tools.map((tool) => ({
          name: tool.name,
          description: tool.description,
          text: `Tool ${JSON.stringify(specOf(tool))}`,
        })),
        ...agents.map(described('Agent')),
        ...skills.map(described('Skill')),
      ]);
      return {
        content: bounded(context, matches.map(({ text }) => text).join('\n\n') || 'Nothing matches. Try other words.'),
      };
    },
  });
}

/** The entries that the query names, as in Claude Code's `select:a,b`, or else those that are most like it. */
export async function search<Found extends Entry>(query: string, entries: readonly Found[]): Promise<Found[]> {
  const words = query
    .replace(/^select:/, '')
    .split(/[\s,]+/)
    .filter(Boolean);
  const named = words.map((word) => entries.filter(({ name }) => name === word));
  if (named.every(({ length }) => length > 0)) return named.flat();
  const { default: MiniSearch } = await import('minisearch');
  const index = new MiniSearch({ fields: ['name', 'description'], tokenize: wordsOf });
  index.addAll(entries.map(({ name, description }, id) => ({ id, name, description })));
  const found = index.search(words.join(' '), { boost: { name: 2 }, prefix: (word) => word.length > 3 });
  return found.slice(0, MAX_MATCHES).flatMap(({ id }) => entries[id as number] ?? []);
}

/** Splits names such as `mcp__github__listIssues` too. */
function wordsOf(text: string): string[] {
  return text.split(/[^\p{L}\p{N}]+|(?<=\p{Ll})(?=\p{Lu})/u).filter(Boolean);
}

/** A well-formed call of this tool reaches the run as a call of the tool that it names. */
export const callTool = defineTool({
  name: CALL_TOOL,
  description: 'Calls one of the tools under "More tools".',
  input: z.object({ tool: z.string(), input: z.looseObject({}) }),
  isImplicit: true,
  access: () => ({ kind: 'none' }),
  async run() {
    throw new UserError('Give the name of one of the tools under "More tools" as `tool`.');
  },
});
