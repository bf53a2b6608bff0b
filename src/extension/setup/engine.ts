import { openEngine } from '../../core/engine.ts';
import type { Engine } from '../../core/runs/api.ts';
import type { Services } from '../services.ts';
import { editorHost } from './host.ts';
import { logUpdate } from './log.ts';
import { limits } from './settings.ts';

export async function windowEngine(services: Services): Promise<Engine> {
  const workspace = await services.workspace();
  const engine = openEngine(workspace, editorHost(workspace, services.context), limits);
  engine.subscribe((update) => logUpdate(services.log, update));
  return engine;
}
