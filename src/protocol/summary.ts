import type {
  BatchedRequest,
  EndStatus,
  EventOf,
  Outcome,
  RunEvent,
  RunStatus,
  Started,
  WorktreeState,
} from './events.ts';
import { joinFacts, NO_FACTS, nextFacts, type RunFacts } from './facts.ts';
import { subjectOf } from './format.ts';
import { addSpend, chargeOf, NO_SPEND, type Spend, totalTokens } from './usage.ts';
import { callsOf } from './wire.ts';

/** A run at a glance: a fold over its events. Its spend is its own, without its children's. */
export interface RunSummary extends Omit<Started, 'type' | 'version' | 'plan'>, Omit<Outcome, 'status'>, Spend {
  readonly status: RunStatus;
  readonly result: string;
  readonly startedAt: number;
  readonly updatedAt: number;
  /** Time spent running, up to `updatedAt`. */
  readonly activeMs: number;
  /** When it began and ceased to run, in turn. The count is odd while it runs. */
  readonly activeTimes: readonly number[];
  /** The tool call or retry under way. */
  readonly activity?: string;
  /** The length of its journal. */
  readonly eventCount: number;
  readonly requests: number;
  readonly toolCalls: number;
  readonly contextTokens: number;
  /** What it has taken from the budget. */
  readonly chargedUsd: number;
  /** What the request under way may cost. */
  readonly reserved?: Spend;
  readonly batched?: BatchedRequest;
  /** How often it has ended. */
  readonly ends: number;
  /** Calls refused since it last started, because nobody could be asked. */
  readonly unasked: number;
  /** Changes that its file tools and commands made to files. */
  readonly edits: number;
  readonly facts: RunFacts;
  readonly grants: readonly string[];
  readonly worktree?: WorktreeState;
  /** Absent for a run that wanted no sandbox. */
  readonly sandboxed?: boolean;
  /** One of Claude Code's transcripts, which Deputy only reads. */
  readonly foreign?: boolean;
}

export function isLive(status: RunStatus): boolean {
  return status === 'queued' || status === 'running' || status === 'waiting';
}

export function hasEnded(status: RunStatus): status is EndStatus {
  return !isLive(status) && status !== 'paused';
}

/** The children of a chat that the user started and that have not ended. */
export function mentionedAtWork<Run extends RunSummary>(children: readonly Run[]): Run[] {
  return children.filter(({ direct, status }) => direct && !hasEnded(status));
}

/** A conversation has the id of its first run, and the ids of its other runs add a number to it. */
export function conversationOf(runId: string): string {
  return runId.replace(/-\d+$/, '');
}

export function firstSummary(event: EventOf<'started'>): RunSummary {
  const { type: _type, version: _version, plan: _plan, at, ...identity } = event;
  const counts = { activeMs: 0, requests: 0, toolCalls: 0, contextTokens: 0, chargedUsd: 0, ends: 0, unasked: 0 };
  return {
    ...identity,
    ...NO_SPEND,
    ...counts,
    status: 'queued',
    result: '',
    startedAt: at,
    updatedAt: at,
    activeTimes: [],
    eventCount: 1,
    edits: 0,
    facts: NO_FACTS,
    grants: [],
  };
}

export function nextSummary(summary: RunSummary, event: RunEvent): RunSummary {
  const activeMs = summary.activeMs + (summary.status === 'running' ? event.at - summary.updatedAt : 0);
  const startsAnew = event.type === 'status' && hasEnded(summary.status);
  const next = {
    ...summary,
    updatedAt: event.at,
    activeMs,
    eventCount: summary.eventCount + 1,
    facts: startsAnew ? { ...NO_FACTS, since: event.at } : nextFacts(summary.facts, event),
    ...changeBy(event, summary),
  };
  const hasTurned = (next.status === 'running') !== (summary.status === 'running');
  return hasTurned ? { ...next, activeTimes: [...next.activeTimes, event.at] } : next;
}

export function summarize(events: readonly RunEvent[]): RunSummary | undefined {
  const first = events[0];
  return first?.type === 'started' ? events.slice(1).reduce(nextSummary, firstSummary(first)) : undefined;
}

const NO_OUTCOME = {
  reason: undefined,
  cause: undefined,
  caveat: undefined,
  rejected: undefined,
  findings: undefined,
  remarks: undefined,
  unchecked: undefined,
  output: undefined,
};

function changeBy(event: RunEvent, run: RunSummary): Partial<RunSummary> {
  switch (event.type) {
    case 'message':
      return skillsAfter(event, run);
    case 'request':
      return { activity: undefined, reserved: event.reserved };
    case 'side_request':
      return { reserved: event.reserved };
    case 'batched':
      return { batched: event.batched, activity: event.batched && 'Waiting for its batch' };
    case 'reply': {
      const call = event.discarded ? undefined : callsOf(event.content).at(-1);
      return {
        ...spend(run, event),
        batched: undefined,
        requests: run.requests + 1,
        contextTokens: totalTokens(event.usage),
        activity: call && `${call.name} ${subjectOf(call.input)}`.trim(),
      };
    }
    case 'spent':
      return spend(run, event);
    case 'tool_result':
      return { toolCalls: run.toolCalls + 1, edits: run.edits + (event.details?.kind === 'change' ? 1 : 0) };
    case 'permission':
      return event.by === 'nobody' ? { unasked: run.unasked + 1 } : {};
    case 'sandbox':
      return { sandboxed: event.isOn };
    case 'early_start':
      return { earlyStart: event.state, ...(event.state === 'dropped' && { key: undefined }) };
    case 'files_changed':
      return { edits: run.edits + event.files.length };
    case 'granted':
      return { grants: [...run.grants, ...event.rules] };
    case 'retry':
      return { activity: `Retrying: ${event.reason}`, reserved: undefined };
    case 'configured': {
      const { type: _type, at: _at, ...configuration } = event;
      return {
        ...(configuration.model !== undefined && { modelSource: 'user', modelName: undefined }),
        ...configuration,
      };
    }
    case 'worktree': {
      const { type: _type, at: _at, ...worktree } = event;
      return { worktree };
    }
    case 'status':
      return { status: event.status, ...(!isLive(run.status) && { ...NO_OUTCOME, result: '', unasked: 0 }) };
    case 'outcome': {
      const { type: _type, at: _at, ...outcome } = event;
      return {
        ...outcome,
        activity: undefined,
        reserved: undefined,
        // The server bills a batched request even if nobody collects it.
        ...(run.batched &&
          hasEnded(outcome.status) && { batched: undefined, chargedUsd: run.chargedUsd + run.batched.usd }),
        ends: run.ends + (hasEnded(outcome.status) ? 1 : 0),
      };
    }
    default:
      return {};
  }
}

function skillsAfter({ from, skill }: EventOf<'message'>, { kind, skills }: RunSummary): Partial<RunSummary> {
  if (skill) return { skills: [...(skills ?? []).filter(({ name }) => name !== skill.name), skill] };
  if (!skills || from !== 'user' || kind !== 'chat') return {};
  return { skills: skills.flatMap(({ name, hasHooks }) => (hasHooks ? { name, hasHooks } : [])) };
}

function spend(run: RunSummary, more: Spend): Partial<RunSummary> {
  return { ...addSpend(run, more), reserved: undefined, chargedUsd: run.chargedUsd + chargeOf(more) };
}

/** A run's facts together with what its descendants have done since it began. `family` begins with the run. */
export function familyFacts([run, ...descendants]: readonly RunSummary[]): RunFacts {
  const own = run?.facts ?? NO_FACTS;
  return descendants.reduce((all, { facts, updatedAt }) => (updatedAt > own.since ? joinFacts(all, facts) : all), own);
}

/** For a run with a worktree of its own, git knows better than the journal which files changed. */
export function changedFilesOf({ id, worktree, facts }: RunSummary): readonly string[] {
  return (worktree?.ownerId === id && worktree.changedFiles) || facts.files;
}

/** Whether code leads the run, and no model: it is a workflow, or a review in several parts. */
export function isOrchestrated({ kind }: Pick<RunSummary, 'kind'>): boolean {
  return kind !== 'chat' && kind !== 'agent';
}

/** Whether it can be saved as a test case: it has a prompt, has ended, and is no test itself. */
export function isTestable(run: RunSummary): boolean {
  return hasEnded(run.status) && !isOrchestrated(run) && !run.test && !run.foreign;
}
