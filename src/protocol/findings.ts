/** From the worst down. */
export const SEVERITIES = ['critical', 'high', 'medium', 'low'] as const;
export type Severity = (typeof SEVERITIES)[number];

export interface Finding {
  /** Relative to the project, with forward slashes, or absolute when outside it. */
  readonly file: string;
  /** Counted from 1. Absent when the finding concerns the whole file. */
  readonly line?: number;
  readonly endLine?: number;
  /** The text of those lines. */
  readonly code?: string;
  readonly summary: string;
  readonly failure_scenario?: string;
  readonly severity: Severity;
  readonly category?: string;
  /** Text that replaces the lines from `line` to `endLine`. Empty text deletes them. */
  readonly suggestion?: string;
  /** Who found it, in a list that is merged from several runs. */
  readonly agent?: string;
}

/** What a reviewer says beside its findings. */
export interface ReviewNotes {
  /** Its own words, and a line for each thing that was left out of its findings. */
  readonly remarks?: string;
  /** What it could not check. */
  readonly unchecked?: string;
}

export interface ReviewReport extends ReviewNotes {
  readonly findings: readonly Finding[];
}

export function mergeReports(reports: readonly Partial<ReviewReport>[]): ReviewReport {
  const all = (key: keyof ReviewNotes): string | undefined =>
    [...new Set(reports.flatMap((report) => report[key] ?? []))].join('\n\n') || undefined;
  return {
    findings: reports.flatMap(({ findings = [] }) => findings),
    remarks: all('remarks'),
    unchecked: all('unchecked'),
  };
}

/** Findings with one key are the same finding. */
export function findingKey({ agent, file, line, summary }: Finding): string {
  return JSON.stringify([agent, file, line, summary]);
}

/** Each finding once. Of those that differ only in severity the worst stays, so that none slips under a gate. */
export function withoutRepeats(findings: readonly Finding[]): Finding[] {
  const kept = new Map<string, Finding>();
  for (const finding of findings) {
    const key = findingKey(finding);
    const earlier = kept.get(key);
    if (!earlier || !reaches(earlier.severity, finding.severity)) kept.set(key, finding);
  }
  return [...kept.values()];
}

export function reportText({ findings, remarks, unchecked }: ReviewReport): string {
  return [remarks, findingsText(findings), unchecked && `Not checked: ${unchecked}`].filter(Boolean).join('\n\n');
}

export function placeOf({ file, line }: Pick<Finding, 'file' | 'line'>): string {
  return line === undefined ? file : `${file}:${line}`;
}

export function reaches(severity: Severity, threshold: Severity): boolean {
  return SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(threshold);
}

export function findingsText(findings: readonly Finding[]): string {
  if (findings.length === 0) return 'No findings.';
  return findings
    .toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity))
    .map((finding) => {
      const { severity, summary, failure_scenario: scenario } = finding;
      return `- [${severity}] ${placeOf(finding)}: ${summary}${scenario ? `\n  ${scenario}` : ''}`;
    })
    .join('\n');
}

/** An agent of this name owes a findings report however it is started. */
export const DEFAULT_REVIEWER = 'code-reviewer';
