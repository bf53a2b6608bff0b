// What the page shows: a fold over the extension's messages.
import { batch, computed, signal } from '@preact/signals';
import type { RunEvent } from '../../protocol/events.ts';
import { nextParts } from '../../protocol/parts.ts';
import { isLive, isOrchestrated, type RunSummary } from '../../protocol/summary.ts';
import { runsOf, treeOf } from '../../protocol/tree.ts';
import type { CallOf, ChangeState, HostMessage, Part, RunAction, TitledPrompt } from '../../protocol/views.ts';
import { onHost, stored, tell } from '../base/host.ts';

export const runId = stored<string | undefined>('runId', undefined);
/** Absent until the extension has answered the handshake. */
export const shown = signal<Extract<HostMessage, { type: 'show' }>>();
export const events = signal<readonly RunEvent[]>([]);
export const parts = signal<readonly Part[]>([]);
export const prompts = signal<readonly TitledPrompt[]>([]);
export const changeStates = signal<Readonly<Record<string, ChangeState>>>({});
/** The rows that the user opened or closed. They are kept here because rows off the screen are not rendered. */
export const toggled = signal<ReadonlyMap<string, boolean>>(new Map());
export const now = signal(Date.now());

const summaries = signal<ReadonlyMap<string, RunSummary>>(new Map());
export const run = computed(() =>
  runId.value === undefined ? undefined : treeOf(runId.value, summaries.value.values()),
);
/** The run and its descendants, parents first. */
export const family = computed(() => (run.value ? runsOf(run.value) : []));
export const runsById = computed(() => new Map(family.value.map((member) => [member.id, member])));
/** Whether code leads the run, as in a workflow, so that there is no model to talk to. */
export const orchestrated = computed(() => run.value !== undefined && isOrchestrated(run.value));
export const liveRuns = computed(() => family.value.filter(({ status }) => isLive(status)));

export function connect(): void {
  onHost((message) => batch(() => take(message)));
  setInterval(() => (now.value = Date.now()), 1000);
  tell({ type: 'ready', runId: runId.value });
}

export function control(command: CallOf<'control'>['command']): void {
  tell({ type: 'control', command });
}

export function act(action: RunAction, { id }: { id: string }): void {
  tell({ type: 'act', action, runId: id });
}

/** A path as the user knows it: relative to the run's worktree or to the project. */
export function shortPath(path: string): string {
  const folder = [run.peek()?.worktree?.path, shown.peek()?.root].find(
    (root) => root && path.startsWith(root) && /[/\\]/.test(path.charAt(root.length)),
  );
  return folder ? path.slice(folder.length + 1) : path;
}

function take(message: HostMessage): void {
  if (message.type === 'prompts') prompts.value = message.prompts;
  else if (message.type === 'changeStates') changeStates.value = message.states;
  else if (message.type === 'earlier') events.value = message.events.concat(events.value.slice(message.events.length));
  else if (message.type === 'show') {
    shown.value = message;
    runId.value = message.runId;
    summaries.value = new Map();
    changeStates.value = {};
    toggled.value = new Map();
    events.value = [];
    parts.value = [];
  } else if (message.type === 'changes') {
    const { runs, changes } = message;
    const added = changes.flatMap((change) => (change.type === 'event' ? [change.event] : []));
    if (added.length > 0) events.value = events.value.concat(added);
    if (runs.length > 0) summaries.value = new Map([...summaries.value, ...runs.map((one) => [one.id, one] as const)]);
    parts.value = changes.reduce(nextParts, parts.value);
  }
}
