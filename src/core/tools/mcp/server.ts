import { setTimeout as sleep } from 'node:timers/promises';
import {
  type CallToolResult,
  Client,
  type Tool as RemoteTool,
  SdkHttpError,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import { headline } from '../../../protocol/format.ts';
import { unlessAborted } from '../../system/async.ts';
import { messageOf, UserError } from '../../system/errors.ts';
import type { Address } from './address.ts';
import { ProcessTransport } from './stdio.ts';

const START_TIMEOUT_MS = 30_000;
const CALL_TIMEOUT_MS = 600_000;
const FAREWELL_MS = 1000;

interface Connection {
  readonly client: Client;
  readonly transport: Transport;
  readonly tools: Promise<readonly RemoteTool[]>;
}

/** One MCP server. It starts when first used, and again after a crash. */
export class Server {
  readonly #name: string;
  readonly #address: Address;
  #connection: Connection | undefined;

  constructor(name: string, address: Address) {
    this.#name = name;
    this.#address = address;
  }

  tools(signal: AbortSignal): Promise<readonly RemoteTool[]> {
    return unlessAborted(this.#connect().tools, signal);
  }

  async call(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    signal.throwIfAborted();
    const connection = this.#connect();
    await unlessAborted(connection.tools, signal);
    try {
      return await connection.client.callTool({ name, arguments: input }, { signal, timeout: CALL_TIMEOUT_MS });
    } catch (error) {
      signal.throwIfAborted();
      throw new UserError(`The MCP server "${this.#name}" failed: ${explain(error, connection)}`);
    }
  }

  async close(): Promise<void> {
    const { client, transport } = this.#connection ?? {};
    this.#connection = undefined;
    if (transport instanceof StreamableHTTPClientTransport) {
      await Promise.race([transport.terminateSession().catch(() => {}), sleep(FAREWELL_MS, undefined, { ref: false })]);
    }
    await client?.close();
    await transport?.close();
  }

  #connect(): Connection {
    if (this.#connection) return this.#connection;
    // The default logger writes to the console, where the command line prints its result.
    const client = new Client({ name: 'deputy', version: '1' }, { logger: {} });
    const transport = transportTo(this.#address);
    const forget = (): void => {
      if (this.#connection?.client === client) this.#connection = undefined;
    };
    client.onclose = forget;
    const options = { timeout: START_TIMEOUT_MS };
    const listed = client.connect(transport, options).then(() => client.listTools(undefined, options));
    const tools = unlessAborted(listed, AbortSignal.timeout(START_TIMEOUT_MS)).then(
      (list) => list.tools,
      async (error: unknown) => {
        forget();
        await transport.close();
        throw new UserError(`The MCP server "${this.#name}" did not start: ${explain(error, { client, transport })}`);
      },
    );
    this.#connection = { client, transport, tools };
    return this.#connection;
  }
}

function transportTo(address: Address): Transport {
  if (address.type === 'stdio') return new ProcessTransport(address);
  const options = { requestInit: { headers: address.headers } };
  const url = new URL(address.url);
  return address.type === 'sse'
    ? new SSEClientTransport(url, options)
    : new StreamableHTTPClientTransport(url, options);
}

/** The first line says what happened. Any others are the server's own last words. */
function explain(error: unknown, { client, transport }: Omit<Connection, 'tools'>): string {
  const status = error instanceof SdkHttpError ? `HTTP ${error.status}, ` : '';
  const cause = error instanceof Error && error.cause instanceof Error ? ` (${error.cause.message})` : '';
  const lastWords = transport instanceof ProcessTransport && !client.transport ? transport.lastWords.trim() : '';
  return `${status}${headline(messageOf(error), 1000).replace(/\.$/, '')}${cause}.${lastWords && `\n${lastWords}`}`;
}
