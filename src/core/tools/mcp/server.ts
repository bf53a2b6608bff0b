import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { Client, SdkHttpError, StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client';
import * as z from 'zod';
import { headline } from '../../../protocol/format.ts';
import type { OAuthHost } from '../../context/host.ts';
import { unlessAborted } from '../../system/async.ts';
import { messageOf, UserError } from '../../system/errors.ts';
import type { Address } from './address.ts';
import { httpTransport } from './http.ts';
import { SignInNeeded } from './oauth.ts';
import { ProcessTransport } from './stdio.ts';

const START_TIMEOUT_MS = 30_000;
const CALL_TIMEOUT_MS = 600_000;
const FAREWELL_MS = 1000;
const MAX_PAGES = 100;

/** The library's own schemas refuse a whole reply for one odd part of it, so replies are read here, part by part. */
const anyResult = z.looseObject({});
const entry = z.looseObject({ name: z.string().min(1) });

/** A tool, prompt or resource, as its server lists it. */
export type Entry = z.infer<typeof entry>;

const LISTS = {
  tools: { method: 'tools/list', capability: 'tools' },
  prompts: { method: 'prompts/list', capability: 'prompts' },
  resources: { method: 'resources/list', capability: 'resources' },
  resourceTemplates: { method: 'resources/templates/list', capability: 'resources' },
} as const;

interface Connection {
  readonly client: Client;
  readonly transport: Transport;
  readonly ready: Promise<void>;
}

/** One MCP server. It starts when first used, and again after a crash. */
export class Server {
  readonly name: string;
  readonly address: Address;
  readonly #roots: readonly string[];
  readonly #oauth: OAuthHost | undefined;
  #connection: Connection | undefined;

  /** `roots` are the folders that the server is told to work in. */
  constructor(name: string, address: Address, roots: readonly string[], oauth?: OAuthHost) {
    this.name = name;
    this.address = address;
    this.#roots = roots;
    this.#oauth = oauth;
  }

  async describe(signal: AbortSignal): Promise<{ instructions: string; hasResources: boolean }> {
    const { client } = await this.#connected(signal);
    return {
      instructions: client.getInstructions() ?? '',
      hasResources: client.getServerCapabilities()?.resources !== undefined,
    };
  }

  async list(kind: keyof typeof LISTS, signal: AbortSignal): Promise<Entry[]> {
    const { method, capability } = LISTS[kind];
    if (!(await this.#connected(signal)).client.getServerCapabilities()?.[capability]) return [];
    const pages: unknown[] = [];
    const cursors = new Set<unknown>([undefined]);
    for (const cursor of cursors) {
      const page = await this.request(method, { cursor }, signal, START_TIMEOUT_MS);
      pages.push(page[kind]);
      if (page.nextCursor && cursors.size < MAX_PAGES) cursors.add(page.nextCursor);
    }
    return pages.flat().flatMap((each) => entry.safeParse(each).data ?? []);
  }

  async request(
    method: string,
    params: Record<string, unknown>,
    signal: AbortSignal,
    timeout = CALL_TIMEOUT_MS,
  ): Promise<Record<string, unknown>> {
    for (let isRetry = false; ; isRetry = true) {
      const connection = await this.#connected(signal);
      try {
        return await connection.client.request({ method, params }, anyResult, { signal, timeout });
      } catch (error) {
        signal.throwIfAborted();
        // A server that has restarted, or let the session expire, refuses the request without carrying it out.
        const isLost =
          error instanceof SdkHttpError && [400, 404].includes(error.status) && connection.transport.sessionId;
        if (!isLost || isRetry) throw this.#failure('failed', error, connection);
        if (this.#connection === connection) await this.close();
      }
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

  async #connected(signal: AbortSignal): Promise<Connection> {
    signal.throwIfAborted();
    this.#connection ??= this.#connect();
    const connection = this.#connection;
    await unlessAborted(connection.ready, signal);
    return connection;
  }

  #connect(): Connection {
    // The default logger writes to the console, where the command line prints its result.
    const client = new Client({ name: 'deputy', version: '1' }, { logger: {}, capabilities: { roots: {} } });
    const roots = this.#roots.map((folder) => ({ uri: pathToFileURL(folder).href, name: basename(folder) }));
    client.setRequestHandler('roots/list', () => ({ roots }));
    const { name, address } = this;
    const transport =
      address.type === 'stdio' ? new ProcessTransport(address) : httpTransport(name, address, this.#oauth);
    const forget = (): void => {
      if (this.#connection?.client === client) this.#connection = undefined;
    };
    client.onclose = forget;
    const started = client.connect(transport, { timeout: START_TIMEOUT_MS });
    const ready = unlessAborted(started, AbortSignal.timeout(START_TIMEOUT_MS)).catch(async (error: unknown) => {
      forget();
      await transport.close();
      throw this.#failure('did not start', error, { client, transport });
    });
    return { client, transport, ready };
  }

  /** The first line says what happened. Any others are the server's own last words. */
  #failure(verb: string, error: unknown, { client, transport }: Omit<Connection, 'ready'>): UserError {
    if (error instanceof SignInNeeded) return error;
    const status = error instanceof SdkHttpError ? `HTTP ${error.status}, ` : '';
    const cause = error instanceof Error && error.cause instanceof Error ? ` (${error.cause.message})` : '';
    const lastWords = transport instanceof ProcessTransport && !client.transport ? transport.lastWords.trim() : '';
    const why = `${status}${headline(messageOf(error), 1000).replace(/\.$/, '')}${cause}.${lastWords && `\n${lastWords}`}`;
    return new UserError(`The MCP server "${this.name}" ${verb}: ${why}`);
  }
}
