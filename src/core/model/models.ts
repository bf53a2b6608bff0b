import { join } from 'node:path';
import type { ModelInfo } from '@anthropic-ai/sdk/resources/models';
import * as z from 'zod';
import { EFFORTS } from '../../protocol/choices.ts';
import { UserError } from '../system/errors.ts';
import { readJsonFile } from '../system/json.ts';
import type { Workspace } from '../system/workspace.ts';
import { factsOf, isClaude, successorOf } from './catalogue.ts';
import type { ServerInspector } from './local.ts';
import { type Aliases, idFor } from './names.ts';
import type { Model } from './provider.ts';

/** What any server that speaks the Messages API can be expected to do. */
const PLAIN = { contextWindow: 128_000, maxOutput: 32_000, thinking: false, efforts: [], caching: false };

/** The model for an alias or id: the user's word beats the server's, which beats the built-in table. */
export function resolveModel(
  workspace: Workspace,
  name: string,
  aliases: Aliases,
  listed: (id: string) => Partial<Model> | undefined,
  inspector?: ServerInspector,
): Model {
  const id = idFor(name, aliases);
  const local = inspector?.factsOf(id);
  const facts = factsOf(id);
  // Only Claude takes the Messages API's settings for thinking and effort.
  const known = local ?? (facts ? { ...facts, ...(!isClaude(id) && { thinking: false, efforts: [] }) } : listed(id));
  const isReplaced = id !== name && successorOf(name) && !Object.hasOwn(aliases, name);
  return { ...PLAIN, id, ...known, ...userModels(workspace)[local?.id ?? id], ...(isReplaced && { replaces: name }) };
}

export function fromListing({ capabilities, max_input_tokens, max_tokens }: ModelInfo): Partial<Model> {
  return {
    contextWindow: max_input_tokens ?? PLAIN.contextWindow,
    maxOutput: max_tokens ?? PLAIN.maxOutput,
    thinking: capabilities?.thinking.types.adaptive.supported ?? false,
    efforts: EFFORTS.filter((effort) => capabilities?.effort[effort]?.supported),
    caching: Boolean(capabilities),
  };
}

export function userModels(workspace: Workspace): Record<string, Partial<Model>> {
  const file = readJsonFile(join(workspace.deputyHome, 'models.json'));
  if (!file) return {};
  if (file.problem) throw new UserError(`${file.path}:${file.problem.line}: ${file.problem.message}. Fix the JSON.`);
  const usd = z.number().nonnegative();
  const model = z.strictObject({
    price: z.strictObject({ input: usd, output: usd, cacheRead: usd }),
    contextWindow: z.int().positive(),
    maxOutput: z.int().positive(),
    concurrency: z.int().positive(),
    vision: z.boolean(),
    thinking: z.boolean(),
    caching: z.boolean(),
  });
  const parsed = z.record(z.string(), model.partial()).safeParse(file.data);
  if (!parsed.success) throw new UserError(`Fix ${file.path}:\n${z.prettifyError(parsed.error)}`);
  return parsed.data;
}
