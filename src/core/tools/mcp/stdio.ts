import { once } from 'node:events';
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from '@modelcontextprotocol/client';
import { attempt } from '../../system/errors.ts';
import { type Program, startProcess } from '../../system/process.ts';

/** Unlike the SDK's own transport, it ends a server's descendants too (npx has some), even when Deputy is killed. */
export class ProcessTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The end of the server's stderr, which usually says why it stopped. */
  lastWords = '';
  readonly #program: Program;
  #process: ReturnType<typeof startProcess> | undefined;
  #stopped: Promise<void> | undefined;

  constructor(program: Program) {
    this.#program = program;
  }

  async start(): Promise<void> {
    this.#process = startProcess(this.#program, true);
    const { child } = this.#process;
    const buffer = new ReadBuffer();
    child.stdout?.on('data', (chunk: Buffer) => {
      try {
        buffer.append(chunk);
      } catch {
        this.lastWords = 'It sent a message of more than 10 MB.';
        void this.close();
      }
      for (let message = nextMessage(buffer); message; message = nextMessage(buffer)) this.onmessage?.(message);
    });
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      this.lastWords = (this.lastWords + text).slice(-600);
    });
    child.once('exit', () => void this.close()).once('close', () => this.onclose?.());
    await once(child, 'spawn');
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#process?.child.stdin?.write(serializeMessage(message));
  }

  close(): Promise<void> {
    this.#process?.child.stdin?.end();
    this.#stopped ??= this.#process?.stop();
    return this.#stopped ?? Promise.resolve();
  }
}

/** Passes over lines that are no messages, such as a log in JSON. */
function nextMessage(buffer: ReadBuffer): JSONRPCMessage | null {
  for (;;) {
    const message = attempt(() => buffer.readMessage());
    if (message !== undefined) return message;
  }
}
