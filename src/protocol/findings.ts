/** From the worst down. */
export const SEVERITIES = ['critical', 'high', 'medium', 'low'] as const;
export type Severity = (typeof SEVERITIES)[number];

export interface Finding {
  /** Relative to the project, with forward slashes, or absolute when outside it. */
  readonly file: string;
  /** Counted from 1. Absent when the finding concerns the whole file. */
  readonly line?: number;
  readonly endLine?: number;
  readonly summary: string;
  readonly failure_scenario?: string;
  readonly severity: Severity;
  readonly category?: string;
  /** Text that replaces the lines from `line` to `endLine`. */
  readonly suggestion?: string;
}

export function reaches(severity: Severity, threshold: Severity): boolean {
  return SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(threshold);
}

export function findingsText(findings: readonly Finding[]): string {
  if (findings.length === 0) return 'No findings.';
  return findings
    .toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity))
    .map(({ file, line, severity, summary, failure_scenario: scenario }) => {
      const place = line === undefined ? file : `${file}:${line}`;
      return `- [${severity}] ${place}: ${summary}${scenario ? `\n  ${scenario}` : ''}`;
    })
    .join('\n');
}
