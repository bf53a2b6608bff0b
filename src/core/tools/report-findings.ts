import * as z from 'zod';
import type { RunEvent } from '../../protocol/events.ts';
import {
  type Finding,
  placeOf,
  reportText,
  SEVERITIES,
  type Severity,
  withoutRepeats,
} from '../../protocol/findings.ts';
import { callsOf, textOf } from '../../protocol/wire.ts';
import { readEvents } from '../journal/store.ts';
import { attempt, UserError } from '../system/errors.ts';
import { defineTool } from './tool.ts';

const NAME = 'ReportFindings';
const SENT_BACK = 'Nothing was recorded. Correct or drop these, then report all your findings again:';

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
const text = z.preprocess(
  (value) => (Array.isArray(value) ? value.join('\n') : (value ?? undefined)),
  z.string().optional(),
);
const line = z.preprocess(
  (value) => (typeof value === 'string' ? Number.parseInt(value, 10) : value) || undefined,
  z.int().min(1).optional(),
);
const severity = z.preprocess((value) => {
  if (typeof value !== 'string') return value ?? undefined;
  const word = value.trim().toLowerCase().replace('-', '_');
  return OTHER_SEVERITIES[word] ?? (word || undefined);
}, z.enum(SEVERITIES).optional());

const fields = {
  file: z.string().trim().min(1),
  line: line.optional(),
  endLine: line.optional(),
  code: text.optional().describe('Always quote the faulty lines, exactly and whole'),
  summary: z.string().trim().min(1, 'It is empty. Say in one sentence what is wrong').describe('What is wrong'),
  failure_scenario: text.optional().describe('The input or state that goes wrong, and how'),
  severity: severity.optional().describe('Always give it'),
  category: text.optional(),
  suggestion: text.optional().describe('Only code, to replace the quoted lines. Empty deletes them'),
};
const finding = z.object(fields, 'Give each finding as an object, with file, line, code, summary and severity');

export const reportFindings = defineTool({
  name: NAME,
  description: 'Hands in all your findings at once and ends your work. An empty list says that you found none.',
  input: z.object({
    findings: z.preprocess(parseIfText, z.array(finding).max(1000)),
    unchecked: text.optional().describe('What you could not check, if anything'),
    remarks: text.optional().describe('Your answer in your own format, if your instructions give one'),
  }),
  isImplicit: true,
  access: () => ({ kind: 'none' }),
  async run(report, context) {
    const [{ findingChecker }, { dismissals }, { listingsIn }] = await Promise.all([
      import('./findings/check.ts'),
      import('./findings/dismissed.ts'),
      import('./findings/listing.ts'),
    ]);
    const events = readEvents(context.workspace, context.id);
    const given = events.flatMap((event) => (event.type === 'message' ? textOf(event.content) : []));
    const check = findingChecker(context, listingsIn(given.join('\n')));
    const checked = report.findings.map((reported) => {
      const { fault = reported.severity ? undefined : 'It has no severity.', ...rest } = check(normalise(reported));
      return { ...rest, fault: fault && `${placeOf(reported)} (${reported.summary}): ${fault}` };
    });

    // Faults go back once. After that, what can be used is used.
    const attempts = events.slice(events.findLastIndex(endsAttempts) + 1);
    const faults = checked.flatMap(({ fault }) => fault ?? []);
    if (faults.length > 0 && !attempts.some(wasSentBack)) throw new UserError([SENT_BACK, ...faults].join('\n'));
    const lost = checked.flatMap(({ finding: kept, fault }) => (kept ? [] : `Left out: ${fault}`));
    if (lost.length > 0 && lost.length === checked.length) {
      return { content: 'No finding could be used.', product: { result: lost.join('\n') } };
    }

    const isDismissed = dismissals(context.workspace);
    const open = checked.flatMap(({ finding: kept, lines }) => (kept && !isDismissed(kept, lines) ? kept : []));
    const dismissed = checked.length - lost.length - open.length;
    const findings = withoutRepeats(open);
    const remarks = [
      ...new Set([ownWords(attempts), report.remarks?.trim()]),
      ...lost,
      dismissed > 0 && `Left out: ${dismissed} that you dismissed before.`,
    ];
    const product = {
      findings,
      remarks: remarks.filter(Boolean).join('\n\n') || undefined,
      unchecked: report.unchecked?.trim().replace(/^(none|nothing|n\/a|null|\[\]|-)\.?$/i, '') || undefined,
    };
    return { content: `Findings recorded: ${findings.length}.`, product: { ...product, result: reportText(product) } };
  },
});

/** Models sometimes send a list as its JSON text. */
function parseIfText(value: unknown): unknown {
  return typeof value === 'string' ? (attempt((): unknown => JSON.parse(value)) ?? value) : value;
}

function normalise(reported: z.infer<typeof finding>): Finding {
  const [, file = reported.file, first, last] = /^(.+?):(\d+)(?:-(\d+)|:\d+)?$/.exec(reported.file) ?? [];
  const start = reported.line ?? (Number(first) || undefined);
  const end = reported.endLine ?? (Number(last) || undefined);
  const code = reported.code?.trim() ? reported.code : undefined;
  const isBackwards = start !== undefined && end !== undefined && end < start;
  // A model that leaves other fields blank means no suggestion by a blank one, and not a deletion.
  const isFiller =
    reported.suggestion === '' && [reported.code, reported.failure_scenario, reported.category].includes('');
  return {
    ...reported,
    file,
    line: start,
    endLine: end,
    code,
    // With neither a quote nor a sound range, nothing says which lines it replaces.
    suggestion: isFiller || (isBackwards && !code) ? undefined : reported.suggestion,
    // A finding that nobody rated must not pass under a gate.
    severity: reported.severity ?? 'critical',
  };
}

/** After a hook's objection or a follow-up, the reviewer begins a new report. */
function endsAttempts(event: RunEvent): boolean {
  return event.type === 'message' && event.from !== 'note' && !event.quiet;
}

function wasSentBack(event: RunEvent): boolean {
  return event.type === 'tool_result' && textOf(event.content).startsWith(SENT_BACK);
}

/** What the reviewer wrote as its answer, and not on the way to another tool. A gate may look for its format. */
function ownWords(events: readonly RunEvent[]): string | undefined {
  const answers = events.flatMap((event) => {
    const isAnswer =
      event.type === 'reply' && !event.discarded && callsOf(event.content).every(({ name }) => name === NAME);
    return (isAnswer && textOf(event.content).trim()) || [];
  });
  return answers.length > 0 ? [...new Set(answers)].join('\n\n') : undefined;
}
