// Gets a run ready for its turns: its worktree, its tools and, the first time, its system prompt.
import type { WorktreeState } from '../../protocol/events.ts';
import { systemPrompt } from '../context/system.ts';
import { launchWarnings } from '../definitions/checks/references.ts';
import { UserError } from '../errors.ts';
import { prepareGuard } from '../guard/guard.ts';
import { fireHooks } from '../hooks/fire.ts';
import { isOffered } from '../permissions/offer.ts';
import { parseRule } from '../permissions/rule.ts';
import type { Tool } from '../tools/tool.ts';
import { openTools, reportInstruction, reportTool, specOf } from '../tools/toolbox.ts';
import { rosterOf, rosterSection } from './roster.ts';
import type { Run } from './run.ts';
import { agentTool } from './tools/agent.ts';
import { sendMessageTool } from './tools/send-message.ts';
import { taskStopTool } from './tools/task-stop.ts';

export interface Place {
  readonly cwd: string;
  readonly worktree: WorktreeState;
  leave(): Promise<WorktreeState>;
}

/** A new worktree starts from the state that the owner's parent works on. */
export async function enterPlace({ shared, signal }: Run, ownerId: string): Promise<Place> {
  const { enterWorktree } = await import('../worktrees/enter.ts');
  const { workspace, host, log } = shared;
  const git = await host.git();
  const outerId = log.lineage(ownerId)[1]?.worktreeOf;
  const enter = (id: string, from: string): ReturnType<typeof enterWorktree> =>
    enterWorktree({ workspace, git, ownerId: id, from, signal });
  const outer = outerId === undefined ? undefined : await enter(outerId, workspace.root);
  try {
    const entered = await enter(ownerId, outer?.cwd ?? workspace.root);
    return { cwd: entered.cwd, worktree: entered.state, leave: () => entered.leave() };
  } finally {
    await outer?.leave();
  }
}

export async function moveIntoWorktree(run: Run): Promise<void> {
  const { worktreeOf } = run.summary;
  if (worktreeOf === undefined) return;
  const place = await enterPlace(run, worktreeOf);
  run.scope.onEnd(async () => {
    const left = await place.leave();
    // Only the last run to leave learns what changed, and that may be a child that outlived the owner.
    for (const id of new Set([run.id, ...(left.changedFiles ? [worktreeOf] : [])])) {
      run.shared.log.record(id, { type: 'worktree', ...left });
    }
  });
  run.scope = { ...run.scope, cwd: place.cwd, worktree: place.worktree };
  run.record({ type: 'worktree', ...place.worktree });
}

/** Gives the tools that the run's model may call, by name. */
export async function prepare(run: Run): Promise<Map<string, Tool>> {
  const { scope, history } = run;
  const agent = scope.agent();
  if (!history.prepared) {
    for (const text of launchWarnings(scope.workspace, agent)) run.record({ type: 'notice', level: 'warning', text });
  }
  await prepareGuard(scope, history.task, history.prepared !== undefined);

  const offered = (name: string): boolean => isOffered(scope.workspace, agent, name);
  const delegation =
    mayDelegate(run) && offered('Agent') ? [agentTool(run), sendMessageTool(run), taskStopTool(run)] : [];
  const working: Tool[] = [...(await openTools(scope, offered)), ...delegation];
  const { report } = run.summary;
  const tools = report ? [...working, reportTool(report)] : working;
  if (!history.prepared) {
    if (working.length === 0 && agent.tools?.length) {
      const why = offered('Agent')
        ? `Agents nest only ${run.shared.limits.depth} levels deep.`
        : `See: deputy agents ${agent.name}`;
      throw new UserError(`${agent.name} has none of its tools (${agent.tools.join(', ')}) here. ${why}`);
    }
    await freeze(run, tools, delegation.length > 0 ? rosterOf(run) : []);
  }
  const frozen = new Set(history.prepared?.tools.map((spec) => spec.name));
  return new Map(tools.filter((tool) => frozen.has(tool.name)).map((tool) => [tool.name, tool]));
}

/** A subagent delegates only if its `tools` asks to, and only down to the deepest level. */
function mayDelegate({ id, scope, shared }: Run): boolean {
  const level = shared.log.lineage(id).filter((run) => run.kind === 'agent').length;
  const asks = scope.agent().tools?.some((rule) => parseRule(rule)?.tool === 'Agent') ?? false;
  return level < shared.limits.depth && (asks || !scope.isSubagent);
}

async function freeze(run: Run, tools: readonly Tool[], roster: readonly string[]): Promise<void> {
  const { scope, summary } = run;
  const { shared, environment } = await systemPrompt(
    scope,
    tools.map((tool) => tool.name),
  );
  const sections = [
    shared,
    roster.length > 0 && rosterSection(roster),
    summary.report && reportInstruction(summary.report),
  ];
  if (scope.isSubagent)
    run.say('hook', (await fireHooks(scope, 'SubagentStart', {})).context.join('\n'), { quiet: true });
  run.record({
    type: 'prepared',
    system: [sections.filter(Boolean).join('\n\n'), environment],
    tools: tools.map(specOf),
    roster,
  });
}
