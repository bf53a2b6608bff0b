import * as z from 'zod';
import { headline } from '../../protocol/format.ts';
import type { Report } from '../../protocol/launch.ts';
import type { ToolSpec } from '../../protocol/wire.ts';
import type { Agent } from '../config/agents/agent.ts';
import type { Config } from '../config/config.ts';
import { memoryDir } from '../context/memory.ts';
import type { RunContext } from '../context/run-context.ts';
import { UserError } from '../system/errors.ts';
import { askUserQuestion } from './ask-user-question.ts';
import { bash } from './bash.ts';
import { edit } from './edit.ts';
import { glob } from './glob.ts';
import { grep } from './grep.ts';
import type { ServerPool } from './mcp/pool.ts';
import { mcpTools } from './mcp/tools.ts';
import { notebookEdit } from './notebook-edit.ts';
import { read } from './read.ts';
import { reportFindings } from './report-findings.ts';
import { reportJson } from './report-json.ts';
import { todoWrite } from './todo-write.ts';
import type { Tool } from './tool.ts';
import { webFetch } from './web-fetch.ts';
import { webSearch } from './web-search.ts';
import { write } from './write.ts';

const BUILT_IN: readonly Tool[] = [
  read,
  grep,
  glob,
  write,
  edit,
  notebookEdit,
  bash,
  webFetch,
  webSearch,
  todoWrite,
  askUserQuestion,
];
const FOR_MEMORY: readonly Tool[] = [read, write, edit];

export function builtInTools(offered: (name: string) => boolean): Tool[] {
  return BUILT_IN.filter((tool) => offered(tool.name));
}

/** The built-in tools of an agent, with those that its memory needs. */
export function ownTools(config: Config, agent: Agent, offered: (name: string) => boolean): Tool[] {
  const remembers = memoryDir(config, agent) !== undefined;
  return BUILT_IN.filter((tool) => offered(tool.name) || (remembers && FOR_MEMORY.includes(tool)));
}

/** The tools of a run, in a stable order. What they start is ended with the run. */
export async function openTools(
  context: RunContext,
  pool: ServerPool,
  offered: (name: string) => boolean,
): Promise<Tool[]> {
  const agent = context.agent();
  const own = ownTools(context.config(), agent, offered);
  const { tools: remote, missing } = await mcpTools(context, pool, offered);
  if (missing.length === 0) return [...own, ...remote];

  if (remote.length === 0 && !own.some((tool) => offered(tool.name)) && !offered('Agent')) {
    throw new UserError(`${agent.name} has none of its tools, so it was not started.\n${missing.join('\n')}`);
  }
  for (const text of missing) context.record({ type: 'notice', level: 'warning', text });
  // A model that is not told tends to make up what the tool would have said.
  context.addNote(
    `Some of your tools are missing. If the task needs them, say so and do not guess.\n${missing.map((text) => headline(text, 500)).join('\n')}`,
  );
  return [...own, ...remote];
}

const specs = new WeakMap<Tool, ToolSpec>();
/** These keywords are left out to save tokens. A failed validation names them when they matter. */
const UNSAID = ['minimum', 'exclusiveMinimum', 'maximum', 'minLength', 'maxLength', 'default'] as const;

export function specOf(tool: Tool): ToolSpec {
  const spec = specs.get(tool) ?? {
    name: tool.name,
    description: tool.description,
    input_schema: tool.jsonSchema ?? leanSchema(tool.input),
  };
  specs.set(tool, spec);
  return spec;
}

function leanSchema(input: z.ZodType): ToolSpec['input_schema'] {
  const { $schema: _dialect, ...schema } = z.toJSONSchema(input, {
    io: 'input',
    override({ jsonSchema }) {
      for (const keyword of UNSAID) delete jsonSchema[keyword];
    },
  });
  return { ...schema, type: 'object' };
}

export function reportTool(report: Report): Tool {
  return report.kind === 'findings' ? reportFindings : reportJson(report.schema);
}

export function reportInstruction(report: Report): string {
  return report.kind === 'findings'
    ? 'Finish by calling ReportFindings once with all your findings, or with an empty list if there are none. If your instructions give a format for your answer, put that answer in its `remarks`.'
    : 'Finish by calling ReportResult once with your result. It replaces any other format for your answer.';
}
