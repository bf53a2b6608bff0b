// What the user has said yes to. It is kept in Deputy's home, where no project can write it.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { UserError } from '../system/errors.ts';
import { writeAtomically } from '../system/files.ts';
import { readJsonFile } from '../system/json.ts';
import type { Workspace } from '../system/workspace.ts';

const VERSION = 1;

const schema = z.object({
  /** For each project, the fingerprints of its trusted features. */
  trust: z.record(z.string(), z.array(z.string())).default({}),
  /** For each file, the hash of the content that may bypass permissions. */
  bypass: z.record(z.string(), z.string()).default({}),
  /** For each project and agent, the rules granted and declined for the definition with this hash. */
  grants: z
    .record(z.string(), z.object({ hash: z.string(), rules: z.array(z.string()), declined: z.array(z.string()) }))
    .default({}),
});

export type Consents = z.infer<typeof schema>;

function pathOf(workspace: Workspace): string {
  return join(workspace.deputyHome, 'consents.json');
}

export function readConsents(workspace: Workspace): Consents {
  const path = pathOf(workspace);
  const file = readJsonFile(path);
  if (Number(file?.data.version) > VERSION) throw new UserError(`${path} is from a newer Deputy. Update Deputy.`);
  const consents = schema.safeParse(file?.data ?? {});
  if (consents.success && !file?.problem) return consents.data;
  throw new UserError(`${path} is damaged. Delete it, and Deputy will ask its questions again.`);
}

export function saveConsent<Kind extends keyof Consents>(
  workspace: Workspace,
  kind: Kind,
  key: string,
  value: Consents[Kind][string],
): void {
  const consents = readConsents(workspace);
  const next = { version: VERSION, ...consents, [kind]: { ...consents[kind], [key]: value } };
  mkdirSync(workspace.deputyHome, { recursive: true, mode: 0o700 });
  writeAtomically(pathOf(workspace), `${JSON.stringify(next, null, 2)}\n`, 0o600);
}
