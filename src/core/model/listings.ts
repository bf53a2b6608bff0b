// The models that each server listed when it was last asked, for completion and Explain, which never call a server.
import { join } from 'node:path';
import * as z from 'zod';
import { MODEL_ALIASES } from '../../protocol/choices.ts';
import { readProviders } from '../config/providers.ts';
import { attempt } from '../system/errors.ts';
import { readStored, writeStored } from '../system/stored.ts';
import { sha256 } from '../system/text.ts';
import type { Workspace } from '../system/workspace.ts';
import { addressOf, type Server, serverOf } from './endpoint.ts';
import { qualified, resolveModel } from './models.ts';
import { idFor, splitName } from './names.ts';
import type { Listing, Model } from './provider.ts';

const listing = z.object({
  id: z.string(),
  price: z.object({ input: z.number(), output: z.number(), cacheRead: z.number() }).optional(),
  contextWindow: z.number().optional(),
});
const FORMAT = { version: 1, schema: z.object({ models: z.array(listing) }) };

function pathOf({ deputyHome }: Workspace, address: string): string {
  return join(deputyHome, 'model-lists', `${sha256(address).slice(0, 16)}.json`);
}

/** This is only a cache, so a file that cannot be written or read counts as none. */
export function rememberModels(workspace: Workspace, address: string, models: readonly Listing[]): void {
  attempt(() => writeStored(pathOf(workspace, address), FORMAT, FORMAT.schema.parse({ models })));
}

/** What a name stands for, as far as that is known without asking a server. */
export function lookUpModel(workspace: Workspace, name: string, fallback: Server = {}): Model {
  const [owner, id] = splitName(idFor(name, fallback.aliases ?? {}));
  const entry = attempt(() => readProviders(workspace))?.get(owner);
  if (!entry) return modelsOn(workspace, fallback).resolve(name);
  return qualified(workspace, owner, modelsOn(workspace, serverOf(entry, workspace.env)).resolve(id));
}

/** The models that the named providers are known to have, as `NAME/ID`. */
export function namedModels(workspace: Workspace): Model[] {
  return [...(attempt(() => readProviders(workspace)) ?? [])].flatMap(([name, entry]) =>
    listedModels(workspace, serverOf(entry, workspace.env)).map((model) => qualified(workspace, name, model)),
  );
}

export function listedModels(workspace: Workspace, server: Server): Model[] {
  const { listings, resolve } = modelsOn(workspace, server);
  // The clouds have no list, and serve Claude's current models.
  const isCloud = server.api === 'bedrock' || server.api === 'vertex';
  return (isCloud ? MODEL_ALIASES : listings.map(({ id }) => id)).map(resolve);
}

function modelsOn(workspace: Workspace, server: Server): { listings: Listing[]; resolve: (name: string) => Model } {
  const listings = attempt(() => readStored(pathOf(workspace, addressOf(server)), FORMAT))?.models ?? [];
  const byId = new Map(listings.map((each) => [each.id, each]));
  return { listings, resolve: (name) => resolveModel(workspace, name, server, (id) => byId.get(id)) };
}
