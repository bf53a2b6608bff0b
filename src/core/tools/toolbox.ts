import * as z from 'zod';
import type { Report } from '../../protocol/launch.ts';
import type { ToolSpec } from '../../protocol/wire.ts';
import type { RunScope } from '../scope.ts';
import { bash } from './bash.ts';
import { glob } from './glob.ts';
import { grep } from './grep.ts';
import { read } from './read.ts';
import { reportFindings } from './report-findings.ts';
import { reportJson } from './report-json.ts';
import type { Tool } from './tool.ts';

const BUILT_IN: readonly Tool[] = [read, grep, glob, bash];

/** The tools of a run, in a stable order. What they start is ended with the run. */
export async function openTools(_run: RunScope, offered: (name: string) => boolean): Promise<Tool[]> {
  return BUILT_IN.filter((tool) => offered(tool.name));
}

const specs = new WeakMap<Tool, ToolSpec>();
/** Every request would pay for these, and the message of a failed validation says them when it matters. */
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
    ? 'Finish by calling ReportFindings once with all your findings, or with an empty list if there are none. It replaces any other format for your answer.'
    : 'Finish by calling ReportResult once with your result. It replaces any other format for your answer.';
}
