// Several providers as one. `NAME/ID` is a model of the provider with that name, and any other name is the default's.
import type { ProviderRecord, ServerRecord } from '../../protocol/events.ts';
import { UserError } from '../system/errors.ts';
import type { Workspace } from '../system/workspace.ts';
import { qualified } from './models.ts';
import { idFor, isSymbolic, splitName } from './names.ts';
import type { ModelRequest, Provider } from './provider.ts';

/** A provider that cannot be used, for want of a key for example. That matters only once something names it. */
export interface Unusable {
  readonly record: ProviderRecord;
  readonly error: Error;
}

/** The default provider and the named ones. */
export interface Providers {
  readonly fallback: Provider | Unusable;
  readonly named: ReadonlyMap<string, Provider | Unusable>;
}

/** `earlier` is what the conversation has used. A name there never falls to the default provider, even once removed. */
export function route(workspace: Workspace, { fallback, named }: Providers, earlier?: ProviderRecord): Provider {
  const providers = new Map([...removed(earlier), ...named]);
  if (providers.size === 0) return usable(fallback);

  const locate = (name: string): { provider: Provider | Unusable; owner?: string; inner: string } => {
    // A provider's name comes before the aliases, so that no alias can move a run that is under way.
    const own = providers.has(splitName(name)[0]) ? name : idFor(name, fallback.record.aliases);
    const [owner, inner] = splitName(own);
    const provider = providers.get(owner);
    if (provider && !inner) throw new UserError(`"${own}" names no model. Write it as ${owner}/MODEL.`);
    return provider ? { provider, owner, inner } : { provider: fallback, inner: name };
  };

  return {
    record: recordOfAll({ fallback, named: providers }),

    serverOf(name) {
      const { provider } = locate(name);
      return provider === fallback && 'error' in provider ? undefined : provider.record.id;
    },

    model(name) {
      const { provider, owner, inner } = locate(name);
      const model = usable(provider).model(inner);
      return owner ? qualified(workspace, owner, model) : model;
    },

    async inspect(name) {
      const { provider, inner } = locate(name);
      await usable(provider).inspect?.(inner);
    },

    redact: (text) =>
      [fallback, ...providers.values()].reduce((rest, each) => ('redact' in each && each.redact?.(rest)) || rest, text),

    async batches(name) {
      const { provider, inner } = locate(name);
      const api = await usable(provider).batches?.(inner);
      const renamed = (requests: ReadonlyMap<string, ModelRequest>): Map<string, ModelRequest> =>
        new Map(Array.from(requests, ([id, request]) => [id, { ...request, model: inner }]));
      return api && { ...api, create: (requests, signal) => api.create(renamed(requests), signal) };
    },

    async send(request, listener) {
      const { provider, inner } = locate(request.model);
      return usable(provider).send({ ...request, model: inner }, listener);
    },
  };
}

/** The provider that `connect` gives, or the reason why it gives none. */
export async function orUnusable(
  record: ServerRecord & Partial<ProviderRecord>,
  connect: () => Provider | Promise<Provider>,
): Promise<Provider | Unusable> {
  try {
    return await connect();
  } catch (error) {
    if (error instanceof UserError) return { record: { aliases: {}, ...record }, error };
    throw error;
  }
}

function usable(provider: Provider | Unusable): Provider {
  if ('error' in provider) throw provider.error;
  return provider;
}

function recordOfAll({ fallback, named }: Providers): ProviderRecord {
  const servers = [...named].map(([name, { record }]) => [
    name,
    { id: record.id, ...(record.api && { api: record.api }) },
  ]);
  return { ...fallback.record, named: Object.fromEntries(servers) };
}

function removed(earlier: ProviderRecord | undefined): [string, Unusable][] {
  return Object.entries(earlier?.named ?? {}).map(([name, server]) => {
    const message = `The provider "${name}" (${server.id}) is no longer set up. Add it again, or choose another model.`;
    return [name, { record: { ...server, aliases: {} }, error: new UserError(message) }];
  });
}

/** A user with no default provider has nothing for an alias to stand for, so the conversation's own model does. */
export function orOwnModel(provider: Provider, name: string, own: string | undefined): string {
  return own && isSymbolic(name) && !serverFor(provider, name) ? own : name;
}

/** The server that a provider sends a model's requests to. Undefined if none is set up for it. */
export function serverFor(provider: Provider, name: string): string | undefined {
  return provider.serverOf ? provider.serverOf(name) : provider.record.id;
}

/** Where a record sends a model, and the id under which that server knows it. */
export function destinationOf(record: ProviderRecord, model: string): ServerRecord & { readonly model: string } {
  const [name, id] = splitName(model);
  const named = Object.hasOwn(record.named ?? {}, name) ? record.named?.[name] : undefined;
  return named ? { ...named, model: id } : { id: record.id, api: record.api, model };
}

/** The first of a conversation's models that would now go to another server than before, with both addresses. */
export function moveOf(
  earlier: ProviderRecord & { readonly models: readonly string[] },
  providers: Providers,
): { from: string; to: string } | undefined {
  const now = recordOfAll({ ...providers, named: new Map([...removed(earlier), ...providers.named]) });
  const serverIn = (record: ProviderRecord, name: string): string =>
    destinationOf(record, idFor(name, record.aliases)).id;
  return earlier.models
    .map((name) => ({ from: serverIn(earlier, name), to: serverIn(now, name) }))
    .find(({ from, to }) => from !== to);
}
