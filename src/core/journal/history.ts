import type { EventOf, Product, RunEvent, Todo, ToolResult } from '../../protocol/events.ts';
import { mergeReports, reportText } from '../../protocol/findings.ts';
import { hasEnded } from '../../protocol/summary.ts';
import { promptTokens, totalTokens } from '../../protocol/usage.ts';
import {
  type Block,
  callsOf,
  hasSubstance,
  type Message,
  type ToolCall,
  textOf,
  toBlocks,
  withoutMedia,
} from '../../protocol/wire.ts';
import type { PromptSize, TokenRange } from '../model/tokens.ts';
import { addTokens, NO_TOKENS, tokensOfBlocks, tokensOfText } from '../model/tokens.ts';
import { SeenFiles } from './seen.ts';

const TASK_LENGTH = 20_000;

/**
 * A run as its model sees it: a fold over its events. Input collects in an inbox and joins the messages at the next
 * `request` event, so whenever it arrives, each request only extends the one before.
 */
export class History {
  prepared: EventOf<'prepared'> | undefined;
  /** What an orchestrated run carries out. */
  plan: unknown;
  /** The first characters of its tasks and messages, the latest first. */
  task = '';
  /** The agents that the model has been told of. */
  roster: readonly string[] = [];
  /** The model's last words, or the report that it handed in. */
  product: Product = { result: '' };
  /** Whether it has handed in a report since its parent or a hook last sent it to work. */
  hasReported = false;
  /** For each child, the number of its latest result that this run has received. */
  readonly delivered = new Map<string, number>();
  todos: readonly Todo[] = [];
  readonly seen = new SeenFiles();
  /** Deputy's notes that are still in the context, and the notices that the user has had. */
  readonly notes = new Set<string>();
  readonly notices = new Set<string>();
  readonly steps = new Map<string, unknown>();
  /** The calls of the last reply. */
  calls: readonly ToolCall[] = [];
  /** When the request for them was sent. */
  requestedAt = 0;
  readonly startedCalls = new Set<string>();
  /** Children that have reported since the model or the user last spoke. */
  reporters: string[] = [];
  /** Whether the model has replied since the run last ended. */
  answered = false;

  #messages: Message[] = [];
  #inbox: Block[] = [];
  readonly #results = new Map<string, ToolResult>();
  #woken = false;
  #midTurn = false;
  /** The size of the context as the server last counted it, and of what was added since. */
  #counted = { prompt: 0, total: 0 };
  #fresh = NO_TOKENS;

  constructor(events: readonly RunEvent[] = []) {
    for (const event of events) this.apply(event);
  }

  /** Whether the model has something to answer. */
  get isDue(): boolean {
    return this.#woken || this.#midTurn;
  }

  get messages(): readonly Message[] {
    return this.#messages;
  }

  get openCalls(): ToolCall[] {
    return this.calls.filter((call) => !this.#results.has(call.id));
  }

  /** The size of a request sent now. It extends the last one, so it has at least that one's tokens. */
  get tokens(): PromptSize {
    const { prompt, total } = this.#counted;
    return { least: prompt, likely: total + this.#fresh.likely, most: total + this.#fresh.most };
  }

  /** The results of the last reply's calls, in their order. */
  get results(): ToolResult[] {
    return this.calls.flatMap((call) => this.#results.get(call.id) ?? []);
  }

  /** The messages with the waiting results and some more blocks, leaving the history as it is. */
  followedBy(blocks: readonly Block[]): Message[] {
    const results = this.calls.flatMap((call) => resultBlock(call.id, this.#results.get(call.id)));
    const content = [...results, ...blocks];
    const last = this.#messages.at(-1);
    if (content.length === 0) return [...this.#messages];
    // Some servers' chat templates insist that the roles alternate.
    return last?.role === 'user'
      ? [...this.#messages.slice(0, -1), { role: 'user', content: [...last.content, ...content] }]
      : [...this.#messages, { role: 'user', content }];
  }

  /** The messages of a request sent now. */
  upcoming(): Message[] {
    return this.followedBy(this.#inbox);
  }

  apply(event: RunEvent): void {
    if ('delivers' in event && event.delivers) this.delivered.set(event.delivers.runId, event.delivers.end);
    switch (event.type) {
      case 'started':
        this.plan = event.plan;
        break;
      case 'prepared':
        this.prepared = event;
        this.roster = event.roster;
        this.#fresh = addTokens(this.#fresh, preambleTokens(event));
        break;
      case 'message':
        if (event.from === 'user' || event.from === 'parent' || event.skill) {
          this.task = `${textOf(event.content)}\n\n${this.task}`.slice(0, TASK_LENGTH).trim();
        }
        this.#inbox.push(...event.content);
        this.#fresh = addTokens(this.#fresh, tokensOfBlocks(event.content));
        this.#woken ||= !event.quiet;
        this.roster = event.roster ?? this.roster;
        if (event.from === 'note') this.notes.add(textOf(event.content));
        if (event.from === 'user') this.reporters = [];
        if (event.from === 'parent' || event.from === 'hook') this.hasReported &&= Boolean(event.quiet);
        if (event.delivers) this.reporters.push(event.delivers.runId);
        break;
      case 'request':
        this.#restart(this.upcoming(), []);
        this.requestedAt = event.at;
        this.reporters = [];
        this.#woken = false;
        this.#midTurn = true;
        break;
      case 'reply':
        if (!event.discarded) this.#takeReply(event);
        break;
      case 'tool_started':
        this.startedCalls.add(event.callId);
        break;
      case 'tool_result':
        this.#takeResult(event);
        break;
      case 'compacted':
        this.#restart([], [...toBlocks(event.summary), ...this.#inbox]);
        this.roster = this.prepared?.roster ?? [];
        this.notes.clear();
        this.seen.forgetTexts();
        this.#counted = { prompt: 0, total: 0 };
        this.#fresh = addTokens(preambleTokens(this.prepared), tokensOfBlocks(this.#inbox));
        break;
      case 'thinking_dropped':
        this.#messages = this.#messages.flatMap(withoutThinking);
        this.#counted.prompt = 0;
        break;
      case 'media_dropped': {
        const start = event.from === 'all' ? 0 : this.#messages.length - 1;
        this.#messages = this.#messages.map((message, index) => (index < start ? message : withoutMedia(message)));
        this.#counted.prompt = 0;
        break;
      }
      case 'configured':
        // Another model counts the same text differently.
        if (event.model !== undefined || event.provider) this.#counted.prompt = 0;
        break;
      case 'notice':
        this.notices.add(event.text);
        break;
      case 'step':
        this.steps.set(event.key, event.value);
        break;
      case 'outcome':
        if (hasEnded(event.status)) this.#woken = this.#midTurn = this.answered = false;
        break;
      default:
    }
  }

  #restart(messages: Message[], inbox: Block[]): void {
    this.#messages = messages;
    this.#inbox = inbox;
    this.calls = [];
    this.#results.clear();
    this.startedCalls.clear();
  }

  #takeReply(reply: EventOf<'reply'>): void {
    const content = reply.content.filter(hasSubstance);
    if (content.length > 0) this.#messages.push({ role: 'assistant', content });
    this.calls = callsOf(content);
    this.answered = true;
    this.#midTurn = this.calls.length > 0 || reply.stopReason === 'pause_turn';
    this.product = { result: textOf(content) || (this.#midTurn ? this.product.result : '') };
    this.#counted = { prompt: promptTokens(reply.usage), total: totalTokens(reply.usage) };
    this.#fresh = NO_TOKENS;
  }

  #takeResult(result: EventOf<'tool_result'>): void {
    this.#results.set(result.callId, result);
    this.#fresh = addTokens(this.#fresh, tokensOfBlocks(toBlocks(result.content)));
    this.seen.add(result.details);
    if (result.details?.kind === 'todos') this.todos = result.details.todos;
    if (this.#results.size < this.calls.length) return;

    // A report ends the run, unless another part of it in the same reply was invalid.
    const reportTool = this.calls.find((call) => this.#results.get(call.id)?.product)?.name;
    const parts = this.calls
      .filter((call) => call.name === reportTool)
      .map((call) => this.#results.get(call.id)?.product);
    if (parts.length === 0 || !parts.every((part) => part !== undefined)) return;
    this.product = parts.reduce(mergeProducts);
    this.hasReported = this.product.findings !== undefined || this.product.output !== undefined;
    this.#midTurn = false;
  }
}

function mergeProducts(earlier: Product, later: Product): Product {
  if (!earlier.findings || !later.findings) return later;
  const report = mergeReports([earlier, later]);
  return { ...report, result: reportText(report) };
}

function resultBlock(callId: string, result: ToolResult | undefined): Block[] {
  if (!result) return [];
  const blocks = toBlocks(result.content);
  const content = blocks.length === 0 ? '(no output)' : typeof result.content === 'string' ? result.content : blocks;
  return [{ type: 'tool_result', tool_use_id: callId, content, ...(result.isError && { is_error: true }) }];
}

function withoutThinking(message: Message): Message[] {
  const content = message.content.filter((block) => block.type !== 'thinking' && block.type !== 'redacted_thinking');
  return content.length > 0 ? [{ ...message, content }] : [];
}

function preambleTokens(prepared: EventOf<'prepared'> | undefined): TokenRange {
  return tokensOfText(JSON.stringify([prepared?.system, prepared?.tools]));
}
