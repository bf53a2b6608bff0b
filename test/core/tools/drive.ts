import type { PermissionMode } from '../../../src/protocol/choices.ts';
import type { Report } from '../../../src/protocol/launch.ts';
import { type Answer, allResults, byTurn, type Request, type Script, systemText } from '../../stand-in/server.ts';
import { type EngineOptions, useEngine } from '../../support/engine.ts';
import { agentFile, type Project } from '../../support/project.ts';

interface DriveOptions extends EngineOptions {
  /** The agent's frontmatter. */
  readonly agent?: object;
  readonly mode?: PermissionMode;
  readonly report?: Report;
  /** Answers the requests that tools make themselves. */
  readonly aside?: Script;
}

/** Runs an agent named `worker` that makes these calls, one reply each. By default nothing needs approval. */
export async function drive(project: Project, steps: readonly (Answer | Script)[], options: DriveOptions = {}) {
  const { agent, mode = 'bypassPermissions', report, aside = () => '' } = options;
  project.write('.claude/agents/worker.md', agentFile('worker', agent));
  const isOwn = (request: Request) => systemText(request).includes('You are worker.');
  const own = byTurn(...steps, 'Done.');
  const test = await useEngine(project, (request) => (isOwn(request) ? own : aside)(request), options);
  const tree = await test.launch('worker', 'Do your work.', { mode, report });
  const last = test.api.requests.findLast(isOwn);
  const results = last ? allResults(last) : [];
  return {
    tree,
    results,
    texts: results.map(({ text }) => text),
    requests: test.api.requests,
    first: test.api.requests[0] as Request,
    events: test.engine.events(tree.id),
    notices: test.eventsOf(tree.id, 'notice').map(({ text }) => text),
  };
}
