// What the user has said yes to. It is kept in Deputy's home, where no project can write it.
import { join } from 'node:path';
import * as z from 'zod';
import { UserError } from '../system/errors.ts';
import { readJsonFile } from '../system/json.ts';
import { rememberProject } from '../system/project.ts';
import { updateFile } from '../system/update.ts';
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

/** `change` gets the value as it is stored now, which another window may have written a moment ago. */
export function saveConsent<Kind extends keyof Consents>(
  workspace: Workspace,
  kind: Kind,
  key: string,
  change: (stored: Consents[Kind][string] | undefined) => Consents[Kind][string],
): void {
  const changed = (): string => {
    const consents = readConsents(workspace);
    const value = change(consents[kind][key] as Consents[Kind][string] | undefined);
    return `${JSON.stringify({ version: VERSION, ...consents, [kind]: { ...consents[kind], [key]: value } }, null, 2)}\n`;
  };
  rememberProject(workspace);
  updateFile(pathOf(workspace), changed, 0o600);
}
