import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent } from '../system/errors.ts';
import type { Workspace } from '../system/workspace.ts';

export function recordFile(workspace: Workspace, runId: string): string {
  return join(workspace.projectStore, 'reviews', `${runId}.json`);
}

/** The reviews that have a record. Apart from `record.ts`, since every window asks this as it starts. */
export function recordedReviews(workspace: Workspace): string[] {
  const names = ifPresent(() => readdirSync(join(workspace.projectStore, 'reviews'))) ?? [];
  return names.flatMap((name) => /^(\w+)\.json$/.exec(name)?.[1] ?? []);
}
