// Writes new cases: from a run, with graders proposed from what it did, and from a routing question.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import type { RunEvent } from '../../protocol/events.ts';
import { escapeRegExp } from '../../protocol/format.ts';
import { isOrchestrated } from '../../protocol/summary.ts';
import type { RunTree } from '../../protocol/tree.ts';
import { type ToolCall, textOf } from '../../protocol/wire.ts';
import { readEvents } from '../journal/store.ts';
import { UserError } from '../system/errors.ts';
import { isInside, shownPath } from '../system/paths.ts';
import { escapeGlob } from '../system/patterns.ts';
import { recordOf } from '../system/values.ts';
import type { Workspace } from '../system/workspace.ts';
import { GRADERS } from './format.ts';
import { SUITE_FOLDER } from './reader.ts';
import { agentsCalled, callsIn, eventsOfTree } from './trace.ts';

const CHECK_COMMAND = /\b(test|tests|pytest|vitest|jest|lint|tsc|check)\b/;
const UNREMARKABLE_TOOLS = new Set(['Agent', 'TodoWrite', 'ReportFindings', 'ReportResult']);
const MAX_OF_A_KIND = 5;

export interface ProposedGrader {
  readonly name: string;
  /** What it checks, for the user to choose by. */
  readonly label: string;
  /** Whether it is likely to hold for any good run, and not only for this one. */
  readonly isRobust: boolean;
  readonly settings: { readonly type: string } & Record<string, unknown>;
}

export interface CaseDraft {
  readonly name: string;
  readonly prompt: string;
  readonly agent?: string;
  readonly graders: readonly ProposedGrader[];
  /** The run changed the checkout, so the project as it is now may no longer need the work. */
  readonly changedCheckout: boolean;
}

/** A chat that only called one agent by name stands for that agent's run. */
export function draftCase(workspace: Workspace, given: RunTree): CaseDraft {
  const [only, second] = given.children;
  const run = given.requests === 0 && only && !second ? only : given;
  const task = isOrchestrated(run)
    ? undefined
    : readEvents(workspace, run.id).find(
        (event) => event.type === 'message' && (event.from === 'user' || event.from === 'parent'),
      );
  const prompt = task?.type === 'message' ? textOf(task.content).trim() : '';
  if (!prompt) throw new UserError("This run has no prompt of its own. Choose one of its agents' runs.");
  const events = eventsOfTree(workspace, run);
  const cwd = run.test?.folder?.cwd ?? run.worktree?.path ?? workspace.root;
  const graders = [
    ...aboutTools(callsIn(events)),
    ...aboutFiles(events, cwd),
    ...aboutResult(run),
    ...aboutSpending(run),
  ];
  const agent = run.kind === 'agent' || run.asAgent ? run.agent : undefined;
  const changedCheckout =
    cwd === workspace.root && events.some((event) => event.type === 'tool_result' && event.details?.kind === 'change');
  return { name: freeName(workspace, run.title), prompt, agent, graders, changedCheckout };
}

function proposal(
  name: string,
  label: string,
  isRobust: boolean,
  settings: ProposedGrader['settings'],
): ProposedGrader {
  return { name: slugOf(name), label, isRobust, settings };
}

function aboutTools(calls: readonly ToolCall[]): ProposedGrader[] {
  const tools = [...new Set(calls.map(({ name }) => name))].filter((name) => !UNREMARKABLE_TOOLS.has(name));
  return [
    ...agentsCalled(calls).map((agent) =>
      proposal(`delegates to ${agent}`, `Delegates to ${agent}`, true, {
        type: 'tool_used',
        tool: 'Agent',
        input_match: escapeRegExp(JSON.stringify(agent)),
      }),
    ),
    ...tools.map((tool) =>
      proposal(`uses ${tool}`, `Uses ${tool}`, !/^(Glob|Grep)$/.test(tool), { type: 'tool_used', tool }),
    ),
  ];
}

function aboutFiles(events: readonly RunEvent[], cwd: string): ProposedGrader[] {
  const results = events.flatMap((event) => (event.type === 'tool_result' ? [event] : []));
  const created = results.flatMap(({ details }) =>
    details?.kind === 'change' && details.before === null && isInside(cwd, details.path)
      ? shownPath(cwd, details.path)
      : [],
  );
  const succeeded = new Set(
    results.filter(({ details }) => details?.kind === 'shell' && details.exitCode === 0).map(({ callId }) => callId),
  );
  const commands = callsIn(events).flatMap(({ id, input }) => {
    const { command } = recordOf(input);
    return succeeded.has(id) && typeof command === 'string' && CHECK_COMMAND.test(command) && !command.includes(cwd)
      ? command
      : [];
  });
  return [
    ...created
      .slice(0, MAX_OF_A_KIND)
      .map((path) =>
        proposal(`creates ${path}`, `Creates ${path}`, false, { type: 'file_exists', path: escapeGlob(path) }),
      ),
    // A model wrote the command, so the user must choose it.
    ...commands
      .slice(-1)
      .map((run) => proposal('command succeeds', `Afterwards this succeeds: ${run}`, false, { type: 'command', run })),
  ];
}

function aboutResult({ result, findings }: RunTree): ProposedGrader[] {
  if (findings) {
    const expect = findings.map(({ file, line, endLine }) => ({ file, line, end_line: endLine }));
    const label = findings.length > 0 ? `Reports the same findings (${findings.length})` : 'Reports no finding';
    return [
      proposal(
        'findings',
        label,
        true,
        findings.length > 0 ? { type: 'findings', expect } : { type: 'findings', only: true },
      ),
    ];
  }
  const terms = new Set(
    [...result.matchAll(/`([^`\n]{3,60})`|\b(\w[\w/-]{0,80}\/[\w-]{1,80}\.[a-z]{1,4})\b/g)].map(
      ([, quoted, path]) => quoted ?? path ?? '',
    ),
  );
  const criteria = `The answer agrees in substance with this one, whatever its wording:\n\n${result}`;
  return [
    ...[...terms]
      .slice(0, MAX_OF_A_KIND)
      .map((term, index) =>
        proposal(`mentions ${term}`, `Mentions ${term}`, index === 0, { type: 'regex', pattern: escapeRegExp(term) }),
      ),
    ...(result
      ? [
          proposal('same answer', 'A model finds that the answer agrees with this one', terms.size === 0, {
            type: 'llm',
            criteria,
          }),
        ]
      : []),
  ];
}

/** Three times what the run took, which leaves room for chance and for a cold cache. */
function aboutSpending({ requests, total: { costUsd } }: RunTree): ProposedGrader[] {
  const [max, usd] = [3 * Math.max(requests, 1), costUsd && Math.ceil(300 * costUsd) / 100];
  return [
    proposal('turns', `Takes at most ${max} turns`, false, { type: 'turns', max }),
    ...(usd ? [proposal('cost', `Costs at most $${usd}`, false, { type: 'cost', max_usd: usd })] : []),
  ];
}

/** Gives the path of the case's deputy.yaml. Graders that Claude Code also has get files of their own, as it expects. */
export function saveCase(workspace: Workspace, { name, prompt, agent, graders }: CaseDraft, commit?: string): string {
  if (graders.length === 0) throw new UserError('A case needs at least one grader.');
  const isShared = ({ settings }: ProposedGrader): boolean =>
    GRADERS.some(({ shape }) => shape.type.value === settings.type);
  const own = graders.filter((grader) => !isShared(grader)).map(({ settings }) => settings);
  const files = new Map([['prompt.md', `---\nruns: 3\n---\n${prompt}\n`]]);
  for (const {
    name,
    settings: { criteria = '', ...settings },
  } of graders.filter(isShared)) {
    const file = unused(name, (each) => files.has(`graders/${each}.md`));
    files.set(`graders/${file}.md`, `---\n${yamlOf(settings)}---\n${criteria ? `${criteria as string}\n` : ''}`);
  }
  files.set('deputy.yaml', yamlOf({ agent, commit, graders: own }));
  return writeCase(workspace, name, files);
}

export function saveRoutingCase(workspace: Workspace, prompt: string, agent: string, shouldTrigger: boolean): string {
  const name = freeName(workspace, prompt, `routing/${slugOf(agent)}/`);
  return writeCase(
    workspace,
    name,
    new Map([['deputy.yaml', yamlOf({ agent, should_trigger: shouldTrigger, prompt })]]),
  );
}

/** Why a new case cannot have this name. */
export function faultOfCaseName({ root }: Workspace, name: string): string | undefined {
  if (
    !/^[\p{L}\p{N}][\p{L}\p{N}_-]*(\/[\p{L}\p{N}][\p{L}\p{N}_-]*)*$/u.test(name) ||
    /(^|\/)(mocks|results|node_modules)(\/|$)/.test(name)
  ) {
    return 'Use letters, digits and dashes, and another name than mocks or results.';
  }
  return existsSync(join(root, SUITE_FOLDER, name)) ? `${SUITE_FOLDER}/${name} exists already.` : undefined;
}

function writeCase(workspace: Workspace, name: string, files: ReadonlyMap<string, string>): string {
  const fault = faultOfCaseName(workspace, name);
  if (fault) throw new UserError(fault);
  const folder = join(workspace.root, SUITE_FOLDER, name);
  for (const [file, text] of files) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), text, { flag: 'wx' });
  }
  return join(folder, 'deputy.yaml');
}

function freeName(workspace: Workspace, title: string, prefix = ''): string {
  return unused(prefix + slugOf(title), (name) => faultOfCaseName(workspace, name) !== undefined);
}

function unused(name: string, isTaken: (name: string) => boolean): string {
  let candidate = name;
  for (let number = 2; isTaken(candidate); number++) candidate = `${name}-${number}`;
  return candidate;
}

function slugOf(text: string): string {
  const words = text
    .toLowerCase()
    .replace(/['’]/g, '')
    .match(/[\p{L}\p{N}]{1,20}/gu) ?? ['case'];
  return words
    .slice(0, 6)
    .join('-')
    .replace(/^(mocks|results)$/, '$1-case');
}

function yamlOf(value: object): string {
  return stringify(value, { lineWidth: 0 });
}
