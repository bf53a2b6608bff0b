import type { Host } from './host.ts';
import type { Engine, Limits } from './runs/api.ts';
import { Orchestrator } from './runs/orchestrator.ts';
import type { Workspace } from './workspace.ts';

/** The engine for one workspace. `limits` is read whenever a conversation begins or resumes. */
export function openEngine(workspace: Workspace, host: Host, limits: () => Partial<Limits> = () => ({})): Engine {
  const conductors = {
    review: async () => (await import('./review/conductor.ts')).conductReview,
    workflow: async () => (await import('./workflows/conductor.ts')).conductWorkflow,
  };
  return new Orchestrator(workspace, host, conductors, limits);
}
