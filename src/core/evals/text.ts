// A suite's report as text, JSON and JUnit XML. The text is Markdown that also reads well in a terminal.
import { formatCost, headline } from '../../protocol/format.ts';
import { formatShare } from '../../protocol/stats.ts';
import { shownPath } from '../system/paths.ts';
import type { AttemptResult } from './attempt.ts';
import type { CaseReport, Comparison, MeasureName, Report, VariantReport } from './report.ts';

const FORMATS: Readonly<Record<MeasureName, { readonly name: string; readonly text: (value: number) => string }>> = {
  score: { name: 'score', text: (score) => (score > 0.99 && score < 1 - 1e-9 ? '0.99' : score.toFixed(2)) },
  costUsd: { name: 'cost', text: (usd) => `$${usd.toFixed(usd < 0.1 ? 4 : 2)}` },
  durationMs: { name: 'time', text: (ms) => `${(ms / 1000).toFixed(1)} s` },
};
const MEASURE_NAMES = ['score', 'costUsd', 'durationMs'] as const;

/** The conclusion comes last, where a terminal shows it. */
export function reportText(report: Report): string {
  const { proposal } = report;
  const description = proposal && `Proposed description: ${escaped(proposal.description)}`;
  return paragraphs(description, casesTable(report), figuresTable(report), ...conclusionsOf(report));
}

/** The conclusion comes first, and the failures last. */
export function reportPage(root: string, report: Report): string {
  const failures = report.variants.flatMap(({ label, cases }) =>
    cases
      .filter(({ status }) => status === 'failed' || status === 'error')
      .flatMap((each) => [
        `### ${escaped(label ? `${each.name} (${label})` : each.name)}`,
        failureText(root, each).replace(/^/gm, '    '),
      ]),
  );
  return paragraphs(
    '# Comparison',
    ...conclusionsOf(report),
    figuresTable(report),
    `Means for one attempt, ± the spread between attempts at the same case. In all: ${formatCost(report.costUsd)}.`,
    '## Cases',
    casesTable(report),
    ...failures,
  );
}

function paragraphs(...texts: (string | undefined)[]): string {
  return texts.filter(Boolean).join('\n\n');
}

function conclusionsOf({ comparisons, cheapest, errors }: Report): (string | undefined)[] {
  return [
    comparisons.map((each) => `- ${escaped(comparisonText(each))}`).join('\n'),
    comparisons.length > 0 && errors > 0 ? `Attempts that had an error, and so score 0: ${errors}.` : undefined,
    cheapest && `The cheapest model that passes is ${escaped(cheapest)}.`,
  ];
}

function casesTable({ variants, main }: Report): string {
  const cell = (each: CaseReport | undefined): string =>
    !each || each.status === 'pending' ? 'not run' : `${FORMATS.score.text(each.score)} ${each.status}`;
  return table([
    ['Case', ...variants.map(({ label }) => label || 'Score')],
    ...main.cases.map(({ name }, index) => [name, ...variants.map((variant) => cell(variant.cases[index]))]),
  ]);
}

function figuresTable({ variants, main }: Report): string {
  return table([
    ['', 'Passed', 'Score', 'Cost', 'Time', ...(main.findings ? ['Precision', 'Recall'] : [])],
    ...variants.map(figuresOf),
  ]);
}

function escaped(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[|\\`<[*]/g, '\\$&');
}

function figuresOf({ label, cases, measures, findings }: VariantReport): string[] {
  const measured = MEASURE_NAMES.map((name) => {
    const [measure, { text }] = [measures[name], FORMATS[name]];
    return measure ? `${text(measure.mean)}${measure.spread === null ? '' : ` ± ${text(measure.spread)}`}` : 'unknown';
  });
  const shares = findings && [
    `${formatShare(findings.precision)} (${findings.right} of ${findings.right + findings.wrong})`,
    `${formatShare(findings.recall)} (${findings.found} of ${findings.expected})`,
  ];
  return [
    label || 'All',
    `${cases.filter(({ status }) => status === 'passed').length} of ${cases.length}`,
    ...measured,
    ...(shares ?? []),
  ];
}

function comparisonText({ label, against, differences }: Comparison): string {
  const parts = MEASURE_NAMES.flatMap((measure) => {
    const [difference, { name, text }] = [differences[measure], FORMATS[measure]];
    if (!difference) return [];
    if (text(Math.abs(difference.by)) === text(0)) return `the same ${name}`;
    return `${name} ${difference.by < 0 ? '-' : '+'}${text(Math.abs(difference.by))} (${difference.withinNoise ? 'within the noise' : 'more than noise'})`;
  });
  return `${label} against ${against}: ${parts.join(', ') || 'nothing to compare yet'}.`;
}

function table(rows: readonly (readonly string[])[]): string {
  const [head = [], ...body] = rows.map((row) => row.map((cell) => escaped(headline(cell, 100))));
  const widths = head.map((_, column) => Math.max(3, ...[head, ...body].map((row) => row[column]?.length ?? 0)));
  const line = (row: readonly string[]): string =>
    `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`;
  return [head, widths.map((width) => '-'.repeat(width)), ...body].map(line).join('\n');
}

export function verdictText({ main: { cases }, threshold, costUsd }: Report): string {
  const counts = [
    ['passed', 'passed'],
    ['failed', threshold === 1 ? 'failed' : `below ${threshold}`],
    ['error', 'with an error'],
    ['pending', 'not finished'],
  ].flatMap(([status, words]) => {
    const count = cases.filter((each) => each.status === status).length;
    return count > 0 ? `${count} ${words}` : [];
  });
  return `Cases: ${counts.join(', ')}. In all: ${formatCost(costUsd)}.`;
}

/** Why a case did not pass. Attempts that failed in the same way are shown once. */
export function failureText(root: string, { runs }: CaseReport): string {
  const indented = (text: string): string => text.replaceAll('\n', '\n    ');
  const reasonsOf = ({ error, note, graders }: AttemptResult): string[] => [
    ...(error ? [`Error: ${indented(error)}`] : []),
    ...graders
      .filter(({ passed }) => !passed)
      .map(
        ({ name, file, line, expected, got }) =>
          `${name} (${shownPath(root, file)}:${line})\n  Expected: ${indented(expected)}\n  Got: ${indented(got)}`,
      ),
    ...(note ? [note] : []),
  ];
  const failed = new Map(runs.filter(({ score }) => score < 1).map((run) => [reasonsOf(run).join('\n'), run.runId]));
  return [...failed].map(([reasons, id]) => `${reasons}${id ? `\nTranscript: deputy show ${id}` : ''}`).join('\n');
}

export function reportJson({ runId: id, main, baseline, variants, isComplete, ...report }: Report): object {
  return {
    id,
    score: main.score,
    partial: !isComplete,
    ...report,
    findings: main.findings,
    cases: main.cases,
    against: baseline && { score: baseline.score, cases: baseline.cases },
    variants: variants.length > 1 ? variants : undefined,
  };
}

/** One test suite for each variant. Those of earlier versions are left out, since their failures are no failures. */
export function reportJUnit(root: string, variants: readonly VariantReport[]): string {
  const suites = variants
    .filter(({ isBaseline }) => !isBaseline)
    .map(({ label, cases }) => {
      const count = (...statuses: string[]): number => cases.filter(({ status }) => statuses.includes(status)).length;
      const counts = `tests="${cases.length}" failures="${count('failed')}" errors="${count('error', 'pending')}"`;
      return [
        `  <testsuite name="${xml(label || 'deputy')}" ${counts}>`,
        ...cases.map((each) => testCaseXml(root, each)),
        '  </testsuite>',
      ];
    });
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<testsuites name="deputy eval">',
    ...suites.flat(),
    '</testsuites>',
    '',
  ].join('\n');
}

function testCaseXml(root: string, report: CaseReport): string {
  const { name, agent = 'main', file, status, score, runs } = report;
  const seconds = runs.reduce((sum, { durationMs }) => sum + durationMs, 0) / 1000;
  const start = `    <testcase name="${xml(name)}" classname="${xml(agent)}" file="${xml(shownPath(root, file))}" time="${seconds}"`;
  if (status === 'passed') return `${start}/>`;
  const tag = status === 'failed' ? 'failure' : 'error';
  const message =
    status === 'pending'
      ? 'The suite stopped before this case ended.'
      : (runs.find(({ error }) => error)?.error ?? `Score ${FORMATS.score.text(score)}`);
  return `${start}>\n      <${tag} message="${xml(headline(message, 200))}">${xml(failureText(root, report))}</${tag}>\n    </testcase>`;
}

/** XML 1.0 cannot hold most control characters, even as references. */
function xml(text: string): string {
  const entities: Record<string, string> = { '<': '&lt;', '>': '&gt;', '&': '&amp;', '"': '&quot;' };
  return text.replace(/[<>&"\uFFFE\uFFFF]|[^\P{Cc}\n\t]/gu, (found) => entities[found] ?? ' ');
}
