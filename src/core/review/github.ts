// A review as GitHub Actions shows it on a pull request, with no token: annotations and a job summary.
import { resolve } from 'node:path';
import { type Finding, placeOf, SEVERITIES, type Severity } from '../../protocol/findings.ts';
import { shownPath } from '../system/paths.ts';
import { clip } from '../system/text.ts';
import { within } from './parts.ts';
import type { Result } from './result.ts';
import { type Skipped, skippedText } from './source.ts';

const LEVELS: Readonly<Record<Severity, string>> = {
  critical: 'error',
  high: 'error',
  medium: 'warning',
  low: 'notice',
};
/** GitHub drops a summary of over 1 MiB. */
const MAX_SUMMARY_BYTES = 900_000;
const MAX_TEXT = 2000;

/** Workflow commands, the worst first since GitHub shows only the first few. Paths start at the `checkout`. */
export function annotationsOf(root: string, checkout: string, { findings, gaps }: Result): string[] {
  const command = (level: string, properties: Record<string, string | number | undefined>, message: string): string => {
    const given = Object.entries(properties).flatMap(([name, value]) =>
      value === undefined ? [] : `${name}=${String(value).replace(/[%\r\n:,]/g, encodeURIComponent)}`,
    );
    return `::${level} ${given.join(',')}::${message.replace(/[%\r\n]/g, encodeURIComponent)}`;
  };
  return [
    ...gaps.map((gap) => command('error', { title: 'The review gave no verdict' }, gap)),
    ...worstFirst(findings).map(({ file, line, endLine, severity, category, summary, failure_scenario: scenario }) => {
      const title = [severity, category].filter(Boolean).join(' · ');
      const place = { file: shownPath(checkout, resolve(root, file)), line, endLine };
      return command(LEVELS[severity], { ...place, title }, [summary, scenario].filter(Boolean).join('\n\n'));
    }),
  ];
}

export function summaryOf(title: string, { findings, gaps, unchecked }: Result, skipped: readonly Skipped[]): string {
  const rows = worstFirst(findings).map((finding) => {
    const text = [finding.summary, finding.failure_scenario ?? ''].filter(Boolean).map(inert).join('<br>');
    return `| ${finding.severity} | ${inert(placeOf(finding))} | ${text} |`;
  });
  const lines = [
    `### ${inert(title)}\n`,
    ...gaps.map((gap) => `**No verdict.** ${inert(gap)}\n`),
    ...(rows.length + gaps.length === 0 ? ['No findings.\n'] : []),
    ...(unchecked ? [`Not checked: ${inert(unchecked)}\n`] : []),
    ...(rows.length > 0 ? ['| Severity | Place | Finding |', '|---|---|---|', ...rows, ''] : []),
    ...skipped.map((file) => `- Not reviewed: ${inert(skippedText(file))}`),
  ];
  const kept = within(lines, MAX_SUMMARY_BYTES);
  return [...kept, kept.length < lines.length ? '\nThe rest is in the log.\n' : ''].join('\n');
}

function worstFirst(findings: Result['findings']): Finding[] {
  const rank = ({ severity }: Finding): number => SEVERITIES.indexOf(severity);
  return findings.map(({ finding }) => finding).sort((a, b) => rank(a) - rank(b));
}

/** Text on one line that makes no link, image, HTML or table cell. */
function inert(text: string): string {
  return clip(text, MAX_TEXT)
    .replace(/\s+/g, ' ')
    .replace(/[\\`*_~[\]<>&|$]|:(?=\/\/)|(?<=www)\./g, '\\$&');
}
