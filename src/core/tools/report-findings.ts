import { resolve } from 'node:path';
import * as z from 'zod';
import { type Finding, findingsText, SEVERITIES, type Severity } from '../../protocol/findings.ts';
import type { RunContext } from '../context/run-context.ts';
import { isInside, shownPath } from '../system/paths.ts';
import { defineTool } from './tool.ts';

const OTHER_SEVERITIES: Readonly<Record<string, Severity>> = {
  blocker: 'critical',
  important: 'high',
  major: 'high',
  error: 'high',
  warning: 'medium',
  moderate: 'medium',
  pre_existing: 'low',
  nit: 'low',
  minor: 'low',
  info: 'low',
  suggestion: 'low',
};

// Each refusal costs a request, so whatever has one plain meaning is taken.
const text = z.preprocess((value) => value ?? undefined, z.string().optional());
const line = z.preprocess(
  (value) => (typeof value === 'string' ? Number.parseInt(value, 10) : value) || undefined,
  z.int().min(1).optional(),
);
const severity = z.preprocess((value) => {
  if (typeof value !== 'string') return value ?? undefined;
  const word = value.trim().toLowerCase().replace('-', '_');
  return OTHER_SEVERITIES[word] ?? (word || undefined);
}, z.enum(SEVERITIES).optional());

const finding = z.object({
  file: z.string().trim().min(1),
  line: line.optional(),
  endLine: line.optional(),
  summary: z.string().trim().min(1),
  failure_scenario: text.optional().describe('The input or state that goes wrong, and how'),
  severity: severity.optional(),
  category: text.optional(),
  suggestion: text.optional().describe('Code that replaces exactly the lines from line to endLine'),
});

export const reportFindings = defineTool({
  name: 'ReportFindings',
  description: 'Hands in all your findings at once and ends your work. An empty list says that you found none.',
  input: z.object({ findings: z.preprocess(parseIfText, z.array(finding).max(1000)) }),
  reports: true,
  access: () => ({ kind: 'none' }),
  async run(request, context) {
    const findings = request.findings.map((reported) => normalise(reported, context));
    return { content: `Findings recorded: ${findings.length}.`, product: { result: findingsText(findings), findings } };
  },
});

/** Models sometimes send a list as its JSON text. */
function parseIfText(value: unknown): unknown {
  try {
    return typeof value === 'string' ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

function normalise(reported: z.infer<typeof finding>, context: RunContext): Finding {
  const [, name = reported.file, suffix] = /^(.+?):(\d+)(?:[:-]\d+)?$/.exec(reported.file) ?? [];
  const path = resolve(context.cwd, name.replaceAll('\\', '/'));
  const first = reported.line ?? (Number(suffix) || undefined);
  const last = reported.endLine ?? first;
  const hasRange = first !== undefined && last !== undefined && last >= first;
  return {
    ...reported,
    file: shownPath(isInside(context.cwd, path) ? context.cwd : context.workspace.root, path),
    line: first,
    endLine: hasRange ? reported.endLine : undefined,
    severity: reported.severity ?? 'medium',
    // Applied to lines that it was not written for, a suggestion would damage the file.
    suggestion: (hasRange && reported.suggestion) || undefined,
  };
}
