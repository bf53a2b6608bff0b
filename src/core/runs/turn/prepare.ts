// Gets a run ready for its turns: its tools and, the first time, its system prompt.

import type { PermissionMode } from '../../../protocol/choices.ts';
import type { RunKind } from '../../../protocol/events.ts';
import { sandboxOf } from '../../approval/sandbox.ts';
import { askUpFront } from '../../approval/up-front.ts';
import { launchWarnings } from '../../authoring/checks/references.ts';
import { listOf } from '../../context/catalogue.ts';
import { entryOfSkill, invocableSkills } from '../../context/skills.ts';
import { systemPrompt } from '../../context/system.ts';
import { loadsSkills, startsAgents } from '../../context/tool-list.ts';
import { fireHooks } from '../../hooks/fire.ts';
import { isOffered } from '../../permissions/offer.ts';
import { UserError } from '../../system/errors.ts';
import { bash, sandboxedBash } from '../../tools/bash.ts';
import { mockTool } from '../../tools/mock.ts';
import type { Tool } from '../../tools/tool.ts';
import type { Catalogue } from '../../tools/tool-search.ts';
import { callTool, deferredOf, deferredSection, toolSearch } from '../../tools/tool-search.ts';
import { openTools, reportInstruction, reportTool, specOf } from '../../tools/toolbox.ts';
import type { ModelClient } from '../state/model-client.ts';
import type { Run } from '../state/run.ts';
import type { Delegation } from '../tree/children.ts';
import { delegatesOf, rosterSection } from '../tree/roster.ts';
import { delegationTools } from '../tree/tools.ts';
import { addNamedTools, namedTools } from './named-tools.ts';
import { situationOf } from './situation.ts';
import { skillTool } from './skills.ts';
import type { Tools } from './tool-call.ts';

/** What a run's tools need of its conversation. */
export interface ToolServices {
  readonly client: ModelClient;
  readonly delegation: Delegation;
}

/** Gives the tools that the run's model may call, by name. */
export async function prepare(run: Run, { client, delegation }: ToolServices): Promise<Tools> {
  const { context, history } = run;
  const agent = context.agent();
  const isResumed = history.prepared !== undefined;
  if (!isResumed) {
    if (context.mode() === 'plan') run.addMessage('note', modeNote('plan', run.summary.kind), { quiet: true });
    for (const text of launchWarnings(context.config(), agent)) run.record({ type: 'notice', level: 'warning', text });
  }
  noteMove(run);
  context.onEnd(context.jobs.listen(context.id, (note) => context.addNote(note)));
  await askUpFront(context, isResumed);

  const offered = (name: string): boolean => isOffered(context.config(), agent, name);
  const delegates = mayDelegate(run, delegation.maxDepth);
  const mocks = (run.summary.test?.mocks ?? []).filter(({ name }) => offered(name));
  const isReal = (name: string): boolean => offered(name) && !mocks.some((mock) => mock.name === name);
  // A resumed run keeps the tools that it was told of.
  const isUseful = (name: string): boolean =>
    isReal(name) && (name !== 'AskUserQuestion' || isResumed || context.canAsk());
  const sandbox = isReal('Bash') ? await sandboxOf(context) : undefined;
  const hasSkills = isReal('Skill') && loadsSkills(context.config(), agent);
  const named = namedTools(run, isReal);
  addNamedTools(run, named);
  const working = [
    ...(await openTools(context, run.servers, isUseful)).map((tool) =>
      sandbox && tool === bash ? sandboxedBash : tool,
    ),
    ...(hasSkills ? [skillTool(run, delegates ? delegation : undefined)] : []),
    ...named,
    ...mocks.map(mockTool),
    ...(delegates ? delegationTools(run, delegation, client) : []),
  ];
  const { report } = run.summary;
  const own = report ? [...working, reportTool(report)] : working;
  const deferred = isResumed
    ? own.filter(({ name }) => history.prepared?.deferred?.includes(name))
    : deferredOf(own, context.environment());
  const catalogue = (): Catalogue => ({
    tools: deferred,
    agents: delegates ? delegatesOf(run) : [],
    skills: hasSkills ? invocableSkills(context.config()).map(entryOfSkill) : [],
  });
  const search = toolSearch(catalogue);
  if (!isResumed) {
    if (working.length === 0 && agent.tools?.length) {
      const why = offered('Agent')
        ? `Agents nest only ${delegation.maxDepth} levels deep.`
        : `See: deputy agents ${agent.name}`;
      throw new UserError(`${agent.name} has none of its tools (${agent.tools.join(', ')}) here. ${why}`);
    }
    const { agents, skills } = catalogue();
    const roster = listOf(agents);
    const sent = own.filter((tool) => !deferred.includes(tool));
    if (deferred.length > 0) sent.push(search, callTool);
    else if (roster.isShortened || listOf(skills).isShortened) sent.push(search);
    await freezePrompt(run, sent, deferred, roster.lines);
  }
  const frozen = new Set([...(history.prepared?.tools ?? []), ...deferred].map(({ name }) => name));
  return new Map([...own, search, callTool].filter((tool) => frozen.has(tool.name)).map((tool) => [tool.name, tool]));
}

/** Permissions hold whatever the model believes. This note only spares it calls that would be refused. */
export function modeNote(mode: PermissionMode, kind: RunKind): string {
  return mode === 'plan'
    ? `Plan mode is on: you can only read.${kind === 'chat' ? ' Give the user a plan to approve.' : ''}`
    : `The permission mode is now ${mode}.`;
}

/** The system prompt is frozen, so after the project's folder has moved it still names the old one. */
function noteMove({ context, history }: Run): void {
  const { root, project } = context.workspace;
  const lines = history.prepared?.system.at(-1)?.split('\n');
  const old = project.roots.slice(0, -1).find((each) => lines?.includes(`Working folder: ${each}`));
  if (old) context.addNote(`The working folder ${old} is now ${root}. Use the new path.`);
}

function mayDelegate({ id, context, log }: Run, maxDepth: number): boolean {
  const level = log.lineage(id).filter(({ kind }) => kind === 'agent').length;
  return level < maxDepth && startsAgents(context.config(), context.agent(), context.isSubagent);
}

/** The API binds each thinking block to the system prompt and tools, so they cannot change after the first request. */
async function freezePrompt(
  run: Run,
  tools: readonly Tool[],
  deferred: readonly Tool[],
  roster: readonly string[],
): Promise<void> {
  const { context, summary } = run;
  const { shared, environment } = systemPrompt(
    context,
    tools.map((tool) => tool.name),
  );
  const sections = [
    shared,
    ...new Set([...tools, ...deferred].map(({ guidance }) => guidance)),
    deferred.length > 0 && deferredSection(deferred),
    roster.length > 0 && rosterSection(roster),
    summary.report && reportInstruction(summary.report),
  ];
  const situation = await situationOf(context, [...tools, ...deferred]);
  if (context.isSubagent) {
    const { additionalContext } = await fireHooks(context, 'SubagentStart', {});
    run.addMessage('hook', additionalContext.join('\n'), { quiet: true });
  }
  run.record({
    type: 'prepared',
    system: [sections.filter(Boolean).join('\n\n'), [environment, ...situation].join('\n')],
    tools: tools.map(specOf),
    roster,
    ...(deferred.length > 0 && { deferred: deferred.map(({ name }) => name) }),
  });
}
