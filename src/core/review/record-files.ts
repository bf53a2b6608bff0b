import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent } from '../system/errors.ts';
import type { Workspace } from '../system/workspace.ts';

export function recordFolder(workspace: Workspace): string {
  return join(workspace.projectStore, 'reviews');
}

export function recordFile(workspace: Workspace, runId: string): string {
  return join(recordFolder(workspace), `${runId}.json`);
}

/** The reviews that have a record. It is not in `record.ts`, because every window loads this at its start. */
export function recordedReviews(workspace: Workspace): string[] {
  const names = ifPresent(() => readdirSync(recordFolder(workspace))) ?? [];
  return names.flatMap((name) => /^(\w+)\.json$/.exec(name)?.[1] ?? []);
}
