// A conversation at the terminal: read a message, show the progress, print the answer, and again.
import { createInterface } from 'node:readline';
import { findAgent, readConfig } from '../core/config/index.ts';
import type { Engine } from '../core/engine.ts';
import { UserError } from '../core/system/errors.ts';
import type { Command, StartCommand } from '../protocol/commands.ts';
import { formatCost } from '../protocol/format.ts';
import type { RunTree } from '../protocol/tree.ts';
import { agents } from './commands/agents.ts';
import { openEngine } from './execute.ts';
import type { RunOptions } from './options.ts';
import { printRemarks, printText, spendLine } from './print.ts';
import { confirm, tell } from './terminal.ts';
import { treeLines } from './transcript.ts';

type NewChat = Omit<Extract<StartCommand, { type: 'chat' }>, 'content'>;

/** Lines that arrive closer together than this were pasted, and are one message. */
const PASTE_MS = 30;
const MAX_HISTORY = 20;

/** Holds a conversation until the user leaves. `earlier` gets an earlier chat ready, and gives its id. */
export async function converse(
  options: RunOptions,
  start: NewChat,
  earlier?: (engine: Engine) => Promise<string>,
): Promise<void> {
  const engine = await openEngine(options);
  const chat = new TerminalChat(engine, start, await earlier?.(engine));
  const hasInitialPrompt =
    start.agent !== undefined && findAgent(readConfig(engine.workspace), start.agent).initialPrompt;
  const left = new AbortController();
  process.on('SIGINT', () => chat.stop());
  for (const signal of ['SIGTERM', 'SIGHUP']) {
    process.on(signal, () => {
      left.abort();
      void engine.close();
    });
  }
  tell('End a line with \\ to add another. Ctrl+C stops an answer, and Ctrl+D leaves.');
  const history: string[] = [];
  try {
    if (hasInitialPrompt && !earlier) await chat.begin('');
    while (!left.signal.aborted) {
      const text = await readMessage(history, left.signal);
      if (text === undefined || text === '/exit') break;
      await (text === '/agents' ? agents(undefined, options) : chat.take(text)).catch((error: unknown) => {
        if (!(error instanceof UserError)) throw error;
        tell(error.message);
      });
    }
  } finally {
    await engine.close();
  }
  chat.sayHowToResume();
}

class TerminalChat {
  readonly #engine: Engine;
  readonly #start: NewChat;
  #chatId: string | undefined;
  /** The conversation that had the last message: the chat, or a workflow that it named. */
  #lastId: string | undefined;
  #isStopping = false;

  constructor(engine: Engine, start: NewChat, chatId: string | undefined) {
    this.#engine = engine;
    this.#start = start;
    this.#chatId = chatId;
    this.#lastId = chatId;
  }

  async take(text: string): Promise<void> {
    const { maxTurns } = this.#start;
    if (text === '/history') {
      const recent = this.#engine.conversations().slice(0, MAX_HISTORY);
      printText(recent.flatMap((run) => treeLines(run).slice(0, 1)).join('\n'));
    } else if (text === '/new') {
      this.sayHowToResume();
      this.#chatId = undefined;
      this.#lastId = undefined;
    } else if (text === '') {
      const last = this.#lastId === undefined ? undefined : this.#engine.tree(this.#lastId);
      if (last && canGoOn(last)) await this.#goOn(last);
    } else if (this.#chatId === undefined) await this.begin(text);
    else await this.#answer({ type: 'message', runId: this.#chatId, content: text, maxTurns });
  }

  begin(content: string): Promise<void> {
    return this.#answer({ ...this.#start, content });
  }

  /** A second Ctrl+C does not wait. */
  stop(): void {
    if (this.#isStopping || this.#lastId === undefined) process.exit(130);
    this.#isStopping = true;
    this.#engine.send({ type: 'stop', runId: this.#lastId }).catch(() => undefined);
  }

  sayHowToResume(): void {
    if (this.#chatId !== undefined) tell(`Come back to it with: deputy resume ${this.#chatId}`);
  }

  async #goOn({ id: runId, cause, budgetUsd: addUsd = 0 }: RunTree): Promise<void> {
    if (cause !== 'budget') return this.#answer({ type: 'resume', runId, maxTurns: this.#start.maxTurns });
    if (await confirm(`Add ${formatCost(addUsd)} to the budget?`))
      await this.#answer({ type: 'extendBudget', runId, addUsd });
  }

  async #answer(command: Command): Promise<void> {
    this.#isStopping = false;
    this.#lastId = await this.#engine.send(command);
    const run = await this.#engine.settled(this.#lastId);
    if (run.kind === 'chat') this.#chatId = run.id;
    printText(run.result);
    printRemarks(run);
    tell(`${run.status} · ${spendLine(run)}${canGoOn(run) ? ' · an empty line goes on' : ''}`);
  }
}

function canGoOn({ status }: RunTree): boolean {
  return status === 'paused' || status === 'partial';
}

/** Gives undefined when the user leaves. Ctrl+C drops what was typed, or else leaves too. */
function readMessage(history: string[], signal: AbortSignal): Promise<string | undefined> {
  process.stderr.write('\n');
  const input = createInterface({ input: process.stdin, output: process.stderr, prompt: '> ', history, signal });
  const lines: string[] = [];
  let pause: NodeJS.Timeout | undefined;
  return new Promise((resolve) => {
    const finish = (text: string | undefined): void => {
      clearTimeout(pause);
      resolve(text);
      input.removeAllListeners('close').close();
    };
    const afterPause = (): void => {
      // The last line of a paste waits for Enter.
      if (input.line !== '') return;
      const last = lines.at(-1) ?? '';
      if (!last.endsWith('\\')) return finish(lines.join('\n').trim());
      lines.splice(-1, 1, last.slice(0, -1));
      input.setPrompt('  ');
      input.prompt();
    };
    input.on('line', (line) => {
      lines.push(line);
      clearTimeout(pause);
      pause = setTimeout(afterPause, PASTE_MS);
    });
    const leave = (): void => {
      process.stderr.write('\n');
      finish(undefined);
    };
    input.on('SIGINT', () => {
      if (lines.length === 0 && input.line === '') return leave();
      lines.length = 0;
      input.setPrompt('> ');
      input.write(null, { ctrl: true, name: 'e' });
      input.write(null, { ctrl: true, name: 'u' });
    });
    input.on('close', leave).prompt();
  });
}
