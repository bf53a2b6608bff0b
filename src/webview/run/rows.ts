// A run's events as the rows of a list. The chat leaves out the bookkeeping that a transcript shows.
import type { EventOf, RunEvent } from '../../protocol/events.ts';
import type { RunSummary } from '../../protocol/summary.ts';
import { type Block, callsOf, type ToolCall, textOf } from '../../protocol/wire.ts';

export type CheckEvent = EventOf<'permission' | 'hook'>;
export type NoteEvent = EventOf<
  | 'prepared'
  | 'permission'
  | 'granted'
  | 'hook'
  | 'retry'
  | 'spent'
  | 'compacted'
  | 'thinking_dropped'
  | 'media_dropped'
  | 'notice'
  | 'configured'
  | 'step'
>;

export interface ToolRow {
  readonly kind: 'tool';
  readonly key: string;
  readonly call: ToolCall;
  readonly verdicts: CheckEvent[];
  /** The subagent that the call started. */
  childId?: string;
  result?: EventOf<'tool_result'>;
}

export interface RequestRow {
  readonly kind: 'request';
  readonly key: string;
  /** Its place in the journal, and among the run's requests. */
  readonly index: number;
  readonly number: number;
  readonly event: EventOf<'request'>;
  reply?: EventOf<'reply'>;
}

export type Row =
  | ToolRow
  | RequestRow
  | ({ readonly key: string } & (
      | { readonly kind: 'message'; readonly event: EventOf<'message'> }
      | {
          readonly kind: 'text' | 'thinking';
          readonly text: string;
          /** On the last text of a reply that the model does not see again. */
          readonly cutOff?: boolean;
          readonly streaming?: boolean;
        }
      | { readonly kind: 'child'; readonly childId: string }
      | { readonly kind: 'note'; readonly event: NoteEvent }
      | { readonly kind: 'outcome'; readonly event: EventOf<'outcome'> }
    ));

export type Child = Pick<RunSummary, 'id' | 'key' | 'startedAt'>;

export function rowsOf(events: readonly RunEvent[], children: readonly Child[], detailed: boolean): Row[] {
  const callIds = new Set(events.flatMap((event) => callsIn(event).map((call) => call.id)));
  const waiting = children.toSorted((a, b) => a.startedAt - b.startedAt);
  const early = new Map<string, string>();
  const rows: Row[] = [];
  const tools = new Map<string, ToolRow>();
  let request: RequestRow | undefined;
  let placed = 0;
  const standing = standingOutcomes(events);

  const placeChildren = (before: number): void => {
    for (let child = waiting[placed]; child && child.startedAt < before; child = waiting[++placed]) {
      // Some servers repeat call ids, so a child belongs to the latest call with its key.
      const { id, key = '' } = child;
      const tool = tools.get(key);
      if (tool && !tool.childId) tool.childId = id;
      // Claude Code can start a child before it has written the call down.
      else if (!tool && callIds.has(key) && !early.has(key)) early.set(key, id);
      else rows.push({ kind: 'child', key: id, childId: id });
    }
  };
  const blockRows = (block: Block, key: string, discarded?: boolean): Row[] => {
    if (block.type === 'text' && block.text.trim()) return [{ kind: 'text', key, text: block.text }];
    if (block.type === 'thinking' && block.thinking.trim()) return [{ kind: 'thinking', key, text: block.thinking }];
    if (block.type !== 'tool_use' || discarded) return [];
    const row: ToolRow = { kind: 'tool', key, call: block, verdicts: [], childId: early.get(block.id) };
    early.delete(block.id);
    tools.set(block.id, row);
    return [row];
  };

  for (const [index, event] of events.entries()) {
    // What a child causes comes after its card, even within the millisecond in which it started.
    placeChildren(event.type === 'outcome' || (event.type === 'message' && event.delivers) ? event.at + 1 : event.at);
    const key = String(index);
    const tool = 'callId' in event ? tools.get(event.callId ?? '') : undefined;
    // A suite's report shows its steps.
    if (event.type === 'step' && events[0]?.type === 'started' && events[0].kind === 'eval') continue;
    switch (event.type) {
      case 'started':
      case 'status':
      case 'side_request':
      case 'batched':
      case 'tool_started':
      case 'sandbox':
      case 'early_start':
      case 'files_changed':
      case 'worktree':
        break;
      case 'message':
        if (detailed || isForUser(event)) rows.push({ kind: 'message', key, event });
        break;
      case 'request':
        request = { kind: 'request', key, index, number: (request?.number ?? 0) + 1, event };
        if (detailed) rows.push(request);
        break;
      case 'reply': {
        const reply = event.content.flatMap((block, place) => blockRows(block, `${key}.${place}`, event.discarded));
        const last = reply.findLast((row) => row.kind === 'text');
        if (last && event.discarded) Object.assign(last, { cutOff: true });
        rows.splice(replyPlace(rows, request?.index ?? index), 0, ...reply);
        if (request) request.reply ??= event;
        break;
      }
      case 'tool_result':
        if (tool) tool.result = event;
        break;
      case 'outcome':
        if (detailed || standing.has(event)) rows.push({ kind: 'outcome', key, event });
        break;
      default:
        if (tool && (event.type === 'permission' || event.type === 'hook')) tool.verdicts.push(event);
        else if (detailed || isNews(event)) rows.push({ kind: 'note', key, event });
    }
  }
  placeChildren(Number.POSITIVE_INFINITY);
  return rows;
}

/** Where the reply to a request goes: before the messages that came too late for the model to see. */
export function replyPlace(rows: readonly Row[], requestIndex: number): number {
  return rows.findLastIndex((row) => row.kind !== 'message' || Number(row.key) < requestIndex) + 1;
}

function callsIn(event: RunEvent): ToolCall[] {
  return event.type === 'reply' && !event.discarded ? callsOf(event.content) : [];
}

/** A report with no text says nothing that its agent's card does not. */
function isForUser({ from, content }: EventOf<'message'>): boolean {
  return from !== 'note' && (from !== 'child' || resultIn(textOf(content)) !== '');
}

function isNews(event: NoteEvent): boolean {
  if (event.type === 'hook') return event.verdict === 'block' || event.verdict === 'error';
  return event.type === 'retry' || event.type === 'compacted' || event.type === 'notice';
}

/** The outcomes that the chat shows: those that no resume has replaced, and that no other row has told already. */
function standingOutcomes(events: readonly RunEvent[]): Set<RunEvent> {
  const isOrchestrated = events[0]?.type === 'started' && events[0].plan !== undefined;
  const standing = new Set<RunEvent>();
  let latest: RunEvent | undefined;
  let isTold = false;
  let notice = '';
  for (const event of events) {
    if (event.type === 'message' && event.from === 'user') [latest, isTold] = [undefined, false];
    // After a mention, the chat's outcome only repeats those of its agents.
    else if (event.type === 'message' && event.delivers && event.quiet) isTold = true;
    else if (event.type === 'notice') notice = event.text;
    else if (event.type === 'request') isTold = false;
    if (latest && ['request', 'step', 'outcome'].includes(event.type)) standing.delete(latest);
    // A pause has a card of its own for as long as it lasts.
    if (event.type !== 'outcome' || event.status === 'paused') continue;
    const { status, reason, caveat, findings, output } = event;
    const isPlain = status === 'completed' && (caveat ?? findings ?? output) === undefined && !isOrchestrated;
    if (!isPlain && !isTold && !(reason && notice.startsWith(reason))) standing.add(event);
    latest = event;
  }
  return standing;
}

/** The agent's own words in a report, without what only its parent's model is told. Other text stays as it is. */
export function resultIn(report: string): string {
  const result = /^<agent-report>\n([\s\S]*)\n<\/agent-report>$/m.exec(report)?.[1] ?? report;
  return result === '(no text)' ? '' : result;
}
