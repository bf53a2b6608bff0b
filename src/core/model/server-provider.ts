// The provider for any server. What speaks its API is a driver, which loads when the server is first asked something.
import type { Api } from '../../protocol/choices.ts';
import { toBlocks } from '../../protocol/wire.ts';
import { unlessAborted } from '../system/async.ts';
import { UserError } from '../system/errors.ts';
import { once } from '../system/values.ts';
import type { Workspace } from '../system/workspace.ts';
import { factsOf } from './catalogue.ts';
import { addressOf, type Endpoint, lacksKey, recordOf } from './endpoint.ts';
import { rememberModels } from './listings.ts';
import { ServerInspector } from './local.ts';
import { resolveModel } from './models.ts';
import { type Driver, HIDDEN_KEY, type Listing, type Model, ModelError, type Provider } from './provider.ts';

const DRIVERS: Readonly<Record<Api, () => Promise<{ driver: Driver }>>> = {
  anthropic: () => import('./anthropic.ts'),
  'openai-chat': () => import('./openai/chat.ts'),
  'openai-responses': () => import('./openai/responses.ts'),
  bedrock: () => import('./bedrock.ts'),
  vertex: () => import('./vertex.ts'),
  // The editor sends these itself. A transcript shows its requests in the form that the journal has.
  vscode: () => import('./anthropic.ts'),
};

/** No llama.cpp or Ollama runs at these hosts, so they are spared the questions. */
const HOSTED = /(^|\.)(anthropic\.com|openai\.com|openrouter\.ai|googleapis\.com|services\.ai\.azure\.com|api\.aws)$/;

export async function driverOf(api: Api = 'anthropic'): Promise<Driver> {
  return (await DRIVERS[api]()).driver;
}

export function serverProvider(endpoint: Endpoint, workspace: Workspace): Provider {
  const { api, key, advice } = endpoint;
  const address = addressOf(endpoint);
  if (lacksKey(endpoint)) throw new UserError(`No key is set up for ${address}. ${advice.key}`);
  if (key && !/^[!-~]+$/.test(key)) {
    throw new UserError(`The API key holds a space or a character that no key has. ${advice.key}`);
  }
  const isHosted = api === 'bedrock' || api === 'vertex' || HOSTED.test(new URL(address).hostname);
  const inspector = isHosted ? undefined : new ServerInspector(address, key);
  const transport = once(async () => (await driverOf(api)).connect(endpoint));

  let listings: readonly Listing[] | undefined;
  const list = async (): Promise<readonly Listing[]> => {
    listings = (await (await transport()).list?.()) ?? [];
    return listings;
  };
  const told = (id: string): Partial<Model> | undefined =>
    inspector?.factsOf(id) ?? listings?.find((each) => each.id === id);
  const model = (name: string): Model => resolveModel(workspace, name, endpoint, told);
  /** Runs that start together share one question, and a server that did not answer is asked again by the next. */
  let listing: Promise<unknown> | undefined;

  return {
    record: recordOf(endpoint),
    model,

    async inspect(name) {
      const { id } = model(name);
      await inspector?.inspect(id);
      if (told(id) || factsOf(id)) return;
      listing ??= list().catch(() => {
        listing = undefined;
      });
      await listing;
    },

    async list() {
      const [listed, local] = await Promise.all([list(), inspector?.identify()]);
      const free = { price: { input: 0, output: 0, cacheRead: 0 } };
      // Ollama also lists its hosted models, which are not free.
      const models = listed.map((each) => (local && !/[:-]cloud$/.test(each.id) ? { ...each, ...free } : each));
      rememberModels(workspace, address, models);
      return models;
    },

    // A short key is a placeholder such as `ollama`, and also an ordinary word.
    redact: (text) => (key && key.length >= 16 ? text.replaceAll(key, HIDDEN_KEY) : text),

    batches: async (id) => (model(id).local ? undefined : (await transport()).batches?.(id)),

    async send(request, listener) {
      // An agent that cannot see its tools would answer as if it had used them.
      if (request.tools.length > 0 && told(request.model)?.seesTools === false) {
        const next = 'Use a model with tool calls, or start llama-server with a --chat-template-file that has them.';
        throw new ModelError('setup', `The chat template of ${request.model} has no tools. ${next}`);
      }
      return (await transport()).send(request, listener);
    },
  };
}

/** Sends the smallest request that shows whether a model answers. Throws what a run would meet. */
export async function tryModel(provider: Provider, name: string, signal: AbortSignal): Promise<Model> {
  await unlessAborted(provider.inspect?.(name) ?? Promise.resolve(), signal);
  const model = provider.model(name);
  const messages = [{ role: 'user' as const, content: toBlocks('Say OK.') }];
  const request = { model: model.id, maxTokens: 16, thinking: false, system: [], tools: [], messages };
  await provider.send(request, { signal, onStart() {}, onDelta() {} });
  return model;
}
