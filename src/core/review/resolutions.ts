// How many of each agent's findings the user took and turned down, for statistics.
import { join } from 'node:path';
import * as z from 'zod';
import { readStored, updateStored } from '../system/stored.ts';
import type { Workspace } from '../system/workspace.ts';

export type Resolution = 'applied' | 'dismissed';
export type Tally = { readonly agent: string } & Record<Resolution, number>;

const schema = z.object({ agents: z.array(z.object({ agent: z.string(), applied: z.int(), dismissed: z.int() })) });
const format = { version: 1, schema };
const pathOf = (workspace: Workspace): string => join(workspace.projectStore, 'verdicts.json');

export function readResolutions(workspace: Workspace): Tally[] {
  return readStored(pathOf(workspace), format)?.agents ?? [];
}

/** A count of -1 takes one back. */
export function recordResolution(workspace: Workspace, agent: string, verdict: Resolution, count = 1): void {
  updateStored(pathOf(workspace), format, (stored) => {
    const agents = stored?.agents ?? [];
    const tally = agents.find((each) => each.agent === agent) ?? { agent, applied: 0, dismissed: 0 };
    tally[verdict] = Math.max(0, tally[verdict] + count);
    return { agents: [...agents.filter((each) => each !== tally), tally] };
  });
}
