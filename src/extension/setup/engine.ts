import { Engine } from '../../core/engine.ts';
import type { Services } from '../services.ts';
import { editorHost } from './host.ts';
import { logUpdate } from './log.ts';
import { limits } from './settings.ts';

export async function windowEngine(services: Services): Promise<Engine> {
  const workspace = await services.workspace();
  const engine = new Engine(workspace, editorHost(workspace, services.context), limits);
  engine.subscribe((update) => logUpdate(services.log, update));
  return engine;
}
