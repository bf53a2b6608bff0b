// The findings that the user has dismissed, so that they do not come back while their code is unchanged.
import { join } from 'node:path';
import * as z from 'zod';
import { type Finding, reaches, SEVERITIES } from '../../../protocol/findings.ts';
import { readStored, updateStored } from '../../system/stored.ts';
import { sha256 } from '../../system/text.ts';
import type { Workspace } from '../../system/workspace.ts';
import { hasWords, type Lines, similarity, squeezed, tokensOf } from './lines.ts';

const dismissal = z.object({
  file: z.string(),
  summary: z.string(),
  severity: z.enum(SEVERITIES),
  category: z.string().optional(),
  /** Hashes of the code, and of the nearest lines with words above and below it, which tell equal lines apart. */
  code: z.string(),
  above: z.string(),
  below: z.string(),
});
type Dismissal = z.infer<typeof dismissal>;

const MAX_KEPT = 2000;
const format = { version: 1, schema: z.object({ findings: z.array(dismissal) }) };
const pathOf = (workspace: Workspace): string => join(workspace.projectStore, 'dismissed.json');

export function rememberDismissal(workspace: Workspace, finding: Finding, lines: Lines): void {
  updateStored(pathOf(workspace), format, (stored) => ({
    findings: [...(stored?.findings ?? []), dismissalOf(finding, lines)].slice(-MAX_KEPT),
  }));
}

/**
 * Gives a test of whether a finding repeats a dismissed one. Models reword, so one on the same code counts as a repeat
 * unless it is more severe or of another category.
 */
export function dismissals(workspace: Workspace): (finding: Finding, lines: Lines) => boolean {
  const all = readStored(pathOf(workspace), format)?.findings ?? [];
  return (finding, lines) => {
    const earlier = all.filter(({ file, severity }) => file === finding.file && reaches(severity, finding.severity));
    if (earlier.length === 0) return false;
    const now = dismissalOf(finding, lines);
    return earlier.some((old) => {
      const isSameCode = old.code === now.code && (old.above === now.above || old.below === now.below);
      const isWordedAlike = similarity(tokensOf(old.summary), tokensOf(now.summary)) >= 0.6;
      const isSameKind =
        finding.line !== undefined && (!old.category || !now.category || old.category === now.category);
      return isSameCode && (isWordedAlike || isSameKind);
    });
  };
}

/** The code of a finding on a whole file is the whole file. */
function dismissalOf({ file, line, endLine = line, summary, severity, category }: Finding, lines: Lines): Dismissal {
  const [start, end] = [(line ?? 1) - 1, endLine ?? lines.length];
  const hash = (text = ''): string => sha256(squeezed(text)).slice(0, 16);
  const isTelling = (text = ''): boolean => hasWords(text);
  return {
    file,
    summary,
    severity,
    category,
    code: hash(lines.slice(start, end).join('')),
    above: hash(lines.slice(0, start).findLast(isTelling)),
    below: hash(lines.slice(end).find(isTelling)),
  };
}
