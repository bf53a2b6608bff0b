// What earlier reviews found in each file, so that a second review pays only for the files that have changed.
import { join } from 'node:path';
import * as z from 'zod';
import type { Finding } from '../../protocol/findings.ts';
import { attempt } from '../system/errors.ts';
import { readStored, writeStored } from '../system/stored.ts';
import { grouped } from '../system/values.ts';
import type { Workspace } from '../system/workspace.ts';
import { storedFinding } from './record.ts';
import type { Result } from './result.ts';

const MAX_KEPT = 5000;

/** A key is a hash of all that decides a file's review: its text, its rules, the reviewers and their models. */
const schema = z.object({ files: z.array(z.object({ key: z.string(), findings: z.array(storedFinding) })) });
const format = { version: 1, schema };
const pathOf = (workspace: Workspace): string => join(workspace.projectStore, 'reviewed.json');

/** It is only a cache, so if it is damaged the files are read again. */
export function earlierFindings(workspace: Workspace): Map<string, readonly Finding[]> {
  const files = attempt(() => readStored(pathOf(workspace), format))?.files ?? [];
  return new Map(files.map(({ key, findings }) => [key, findings]));
}

/** Keeps a review that is whole. One with a finding outside its files is not, since no file would bring that back. */
export function rememberReview(
  workspace: Workspace,
  keys: ReadonlyMap<string, string>,
  { findings, gaps, unchecked }: Result,
): void {
  const found = grouped(
    findings.map(({ finding, agent }) => ({ ...finding, agent })),
    ({ file }) => file,
  );
  if (gaps.length > 0 || unchecked || [...found.keys()].some((file) => !keys.has(file))) return;
  const known = earlierFindings(workspace);
  for (const [file, key] of keys) {
    known.delete(key);
    known.set(key, found.get(file) ?? []);
  }
  const files = Array.from(known, ([key, kept]) => ({ key, findings: kept }));
  writeStored(pathOf(workspace), format, { files: files.slice(-MAX_KEPT) });
}
