// What llama.cpp and Ollama tell of their models through their own APIs. The Messages API has no place for it.

import * as z from 'zod';
import type { Environment } from '../system/workspace.ts';
import { serverAddress } from './endpoint.ts';
import type { LocalKind, Model } from './provider.ts';

const ANSWER_MS = 3000;
/** Both servers load a model before they can tell its window. */
const LOAD_MS = 600_000;

export interface LocalServer {
  readonly kind: LocalKind;
  readonly url: string;
  readonly models: readonly string[];
}

const modelList = z.object({
  has_more: z.boolean().optional(),
  data: z.array(z.object({ id: z.string(), owned_by: z.string().optional() })).nullable(),
});
const llamaProps = z.object({
  default_generation_settings: z.object({ n_ctx: z.int().positive() }),
  total_slots: z.int().positive().default(1),
  model_alias: z.string().optional(),
  modalities: z.object({ vision: z.boolean() }).optional(),
  chat_template_caps: z.object({ supports_tools: z.boolean().optional() }).optional(),
});
const ollamaModels = z.object({ models: z.array(z.object({ name: z.string(), context_length: z.int().optional() })) });

/** Asks one server, at its base address, what it is. */
export class ServerInspector {
  readonly #url: string;
  readonly #key: string | undefined;
  readonly #facts = new Map<string, Partial<Model>>();
  readonly #underWay = new Map<string, Promise<void>>();
  #kind: LocalKind | 'other' | undefined;

  constructor(url: string, key?: string) {
    this.#url = url;
    this.#key = key;
  }

  /** Undefined for a server of any other kind, and for one that does not answer. */
  async identify(): Promise<LocalServer | undefined> {
    const list = await this.#ask('/v1/models', modelList);
    const models = (list?.data ?? []).map(({ id }) => id);
    // Only Anthropic's list has pages.
    const kind = list?.has_more === undefined ? await this.#kindOf(list) : undefined;
    if (list || kind) this.#kind = kind ?? 'other';
    return kind && { kind, url: this.#url, models };
  }

  /** Learns a model's limits. It asks a local server each time, since that may have been restarted with others. */
  inspect(id: string): Promise<void> {
    const work = this.#underWay.get(id) ?? this.#learn(id).finally(() => this.#underWay.delete(id));
    this.#underWay.set(id, work);
    return work;
  }

  /** What `inspect` has learnt, if the model runs on a local server. */
  factsOf(id: string): Partial<Model> | undefined {
    return this.#facts.get(id);
  }

  async #kindOf(list: z.infer<typeof modelList> | undefined): Promise<LocalKind | undefined> {
    if (list?.data?.some((model) => model.owned_by === 'llamacpp')) return 'llama.cpp';
    if (list?.data?.some((model) => model.owned_by === undefined)) return undefined;
    return (await this.#ask('/api/ps', ollamaModels)) && 'ollama';
  }

  async #learn(id: string): Promise<void> {
    if (this.#kind === undefined) await this.identify();
    if (this.#kind === undefined || this.#kind === 'other') return;
    const facts = await (this.#kind === 'ollama' ? this.#ollamaModel(id) : this.#llamaModel(id));
    if (facts) this.#facts.set(id, facts).set(facts.id ?? id, facts);
  }

  /** With one model loaded, llama.cpp answers to any name, so the result has the model's real one. */
  async #llamaModel(id: string): Promise<Partial<Model> | undefined> {
    const props = await this.#ask(`/props?model=${encodeURIComponent(id)}`, llamaProps, LOAD_MS);
    if (!props) return undefined;
    const { default_generation_settings: settings, total_slots: slots, model_alias: name, modalities } = props;
    const abilities = { vision: modalities?.vision, seesTools: props.chat_template_caps?.supports_tools };
    return { ...localModel('llama.cpp', settings.n_ctx, slots), id: name || id, ...abilities };
  }

  /** Ollama's hosted models are never loaded, so they do not count as local or as free. */
  async #ollamaModel(id: string): Promise<Partial<Model> | undefined> {
    const loadedWindow = async (): Promise<number | undefined> => {
      const names = [id, `${id}:latest`].map((name) => name.toLowerCase());
      const loaded = await this.#ask('/api/ps', ollamaModels);
      return loaded?.models.find(({ name }) => names.includes(name.toLowerCase()))?.context_length;
    };
    // A request with no prompt only loads the model.
    const load = (): Promise<unknown> => this.#ask('/api/generate', z.unknown(), LOAD_MS, { model: id, stream: false });
    const window = (await loadedWindow()) ?? (await load().then(loadedWindow));
    // It does not tell how many requests it takes at once. By default that is one.
    return window ? localModel('ollama', window, 1) : undefined;
  }

  /** Undefined for any failure. The request that follows reports what is wrong with the server. */
  async #ask<Value>(path: string, schema: z.ZodType<Value>, ms = ANSWER_MS, body?: object): Promise<Value | undefined> {
    try {
      const response = await fetch(this.#url + path, {
        headers: this.#key ? { authorization: `Bearer ${this.#key}`, 'x-api-key': this.#key } : {},
        redirect: 'error',
        signal: AbortSignal.timeout(ms),
        ...(body && { method: 'POST', body: JSON.stringify(body) }),
      });
      const data: unknown = await response.json();
      return response.ok ? schema.parse(data) : undefined;
    } catch {
      return undefined;
    }
  }
}

/** The llama.cpp and Ollama that run on this machine, at the ports that their own variables name. */
export async function findLocalServers(env: Environment): Promise<LocalServer[]> {
  const host = env.OLLAMA_HOST?.trim() || '127.0.0.1';
  const ollama = /^https?:/.test(host) ? host : `http://${/:\d+$/.test(host) ? host : `${host}:11434`}`;
  const urls = [ollama.replace('//0.0.0.0', '//127.0.0.1'), `http://127.0.0.1:${env.LLAMA_ARG_PORT || 8080}`];
  const addresses = new Set(urls.flatMap((url) => serverAddress(url) ?? []));
  const found = await Promise.all([...addresses].map((url) => new ServerInspector(url).identify()));
  return found.filter((server) => server !== undefined);
}

/** How to give a model a larger window. */
export function windowAdvice({ local }: Model): string {
  if (local === 'llama.cpp') return 'Start llama-server with a larger --ctx-size, or give it less at once.';
  if (local === 'ollama') return 'Start Ollama with a larger OLLAMA_CONTEXT_LENGTH, or give it less at once.';
  return 'Give it less at once, or pick a model with more context.';
}

function localModel(local: LocalKind, contextWindow: number, concurrency: number): Partial<Model> {
  const plain = { thinking: false, efforts: [], caching: false, price: { input: 0, output: 0, cacheRead: 0 } };
  return { ...plain, local, contextWindow, concurrency, maxOutput: Math.min(32_000, Math.floor(contextWindow / 2)) };
}
