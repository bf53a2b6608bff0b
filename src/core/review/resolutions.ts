// How many of each agent's findings the user took and turned down, for statistics.
import { join } from 'node:path';
import * as z from 'zod';
import { readStored, writeStored } from '../system/stored.ts';
import type { Workspace } from '../system/workspace.ts';

export type Resolution = 'applied' | 'dismissed';
export type Tally = { readonly agent: string } & Record<Resolution, number>;

const schema = z.object({ agents: z.array(z.object({ agent: z.string(), applied: z.int(), dismissed: z.int() })) });
const format = { version: 1, schema };
const pathOf = (workspace: Workspace): string => join(workspace.projectStore, 'verdicts.json');

export function readResolutions(workspace: Workspace): Tally[] {
  return readStored(pathOf(workspace), format)?.agents ?? [];
}

export function recordResolution(workspace: Workspace, agent: string, verdict: Resolution): void {
  const agents = readResolutions(workspace);
  const tally = agents.find((each) => each.agent === agent) ?? { agent, applied: 0, dismissed: 0 };
  tally[verdict]++;
  writeStored(pathOf(workspace), format, { agents: [...agents.filter((each) => each !== tally), tally] });
}
