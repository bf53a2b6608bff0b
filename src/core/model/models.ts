import { join } from 'node:path';
import * as z from 'zod';
import { UserError } from '../system/errors.ts';
import { readJsonFile } from '../system/json.ts';
import { once } from '../system/values.ts';
import type { Workspace } from '../system/workspace.ts';
import { factsOf, isClaude, successorOf } from './catalogue.ts';
import type { Server } from './endpoint.ts';
import { idFor } from './names.ts';
import type { Model } from './provider.ts';

/** What any server can be expected to do. */
const PLAIN = { contextWindow: 128_000, maxOutput: 32_000, thinking: false, efforts: [], caching: false };

/**
 * The model for an alias or id. The user's word beats all. Next comes what the server has `told` of a model that it
 * runs itself, then the built-in table, and then the server's list.
 */
export function resolveModel(
  workspace: Workspace,
  name: string,
  server: Server = {},
  told: (id: string) => Partial<Model> | undefined = () => undefined,
): Model {
  const { aliases = {} } = server;
  const wanted = idFor(name, aliases);
  const id = cloudId(wanted, server);
  const said = told(id);
  const known = said?.local || said?.price?.output === 0 ? said : (tableFacts(id, server) ?? said);
  const isReplaced = wanted !== name && successorOf(name) && !Object.hasOwn(aliases, name);
  const model = { ...PLAIN, id, ...known };
  return { ...model, ...userModels(workspace)[model.id], ...(isReplaced && { replaces: name }) };
}

/** A named provider's model, under the id that agents and journals use. */
export function qualified(workspace: Workspace, provider: string, model: Model): Model {
  const id = `${provider}/${model.id}`;
  return { ...model, ...userModels(workspace)[id], id };
}

function tableFacts(id: string, { api, url }: Server): Partial<Model> | undefined {
  // What VS Code's models cost depends on the user's plan.
  if (api === 'vscode') return undefined;
  // The table has an open model's price only at its maker's own server, such as api.deepseek.com.
  const maker = URL.parse(url ?? '')
    ?.hostname.split('.')
    .at(-2);
  const facts = factsOf(`${maker}/${id}`) ?? factsOf(id);
  // Claude's settings for thinking and caching belong to the Messages API, and the other models' to OpenAI's.
  const isNative = isClaude(id) !== Boolean(api?.startsWith('openai'));
  return facts && (isNative ? facts : { ...facts, thinking: false, efforts: [], caching: false });
}

/** The clouds have their own ids for Claude's models. On Bedrock, a request stays in the user's part of the world. */
function cloudId(id: string, { api, region = '', url = '' }: Server): string {
  if (!id.startsWith('claude-')) return id;
  if (api === 'vertex') return id.replace(/-(\d{8})$/, '@$1');
  if (api === 'bedrock') return `${/^(us|eu)(?=-)/.exec(region)?.[0] ?? 'global'}.anthropic.${id}`;
  return url.startsWith('https://bedrock-mantle.') ? `anthropic.${id}` : id;
}

const modelsSchema = once(() => {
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
  return z.record(z.string(), model.partial());
});

export function userModels(workspace: Workspace): Record<string, Partial<Model>> {
  const file = readJsonFile(join(workspace.deputyHome, 'models.json'));
  if (!file) return {};
  if (file.problem) throw new UserError(`${file.path}:${file.problem.line}: ${file.problem.message}. Fix the JSON.`);
  const parsed = modelsSchema().safeParse(file.data);
  if (!parsed.success) throw new UserError(`Fix ${file.path}:\n${z.prettifyError(parsed.error)}`);
  return parsed.data;
}
