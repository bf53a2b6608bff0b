import type { Engine } from '../../core/engine.ts';
import { runsOf } from '../../protocol/tree.ts';
import { chooseRun } from '../runs/choose.ts';
import { isResumable } from '../runs/labels.ts';
import { answered } from './answered.ts';
import { pickModel } from './model-picker.ts';
import type { Site } from './providers.ts';

/** The subagents that have stopped for a fault of their server or set-up get the new model too. */
export async function resumeWithModel(engine: Engine, site: Site, runId: string | undefined): Promise<void> {
  const run = await chooseRun(engine, runId, isResumable);
  const model = answered(await pickModel(site, run.modelName ?? run.model));
  const moving = runsOf(run).filter(({ id, cause }) => id === run.id || cause === 'api' || cause === 'setup');
  for (const { id } of moving) await engine.send({ type: 'configure', runId: id, model });
  await engine.send({ type: 'resume', runId: run.id });
}
