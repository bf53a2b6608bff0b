// Where a provider's requests go, and with which key. None of it ever comes from a project's files.
import { type Api, MODEL_ALIASES } from '../../protocol/choices.ts';
import type { ProviderRecord } from '../../protocol/events.ts';
import type { ProviderEntry } from '../config/providers.ts';
import { UserError } from '../system/errors.ts';
import type { Environment } from '../system/workspace.ts';

export const ANTHROPIC = 'https://api.anthropic.com';
export const OPENAI = 'https://api.openai.com';

export interface Endpoint {
  /** Absent means the Messages API. */
  readonly api?: Api;
  /** Absent means the address of the API's own maker. */
  readonly url?: string;
  readonly key?: string;
  /** For Bedrock and Vertex. */
  readonly region?: string;
  readonly project?: string;
  /** A gateway in front of Bedrock or Vertex adds the credentials. */
  readonly skipAuth?: boolean;
  /** The variable that chose a cloud, such as CLAUDE_CODE_USE_BEDROCK. */
  readonly chosenBy?: string;
  /** The SDKs send ANTHROPIC_CUSTOM_HEADERS and OPENAI_CUSTOM_HEADERS to any server. These are meant for another. */
  readonly withheldHeaders?: readonly string[];
  /** The server's own model for an alias, such as `{sonnet: 'qwen3-coder'}`. */
  readonly aliases?: ProviderRecord['aliases'];
  /** How long the server may say nothing before the request is tried again. */
  readonly silenceMs?: number;
  /** Tells the user where this front end takes a key, an address and aliases. */
  readonly advice: { readonly key: string; readonly url: string; readonly model: string };
}

/** An endpoint before a front end has added its advice. */
export type Server = Omit<Endpoint, 'advice'>;

/** A server's base address, which people paste with or without the API's own path. Undefined if it is not one. */
export function serverAddress(text: string): string | undefined {
  const url = URL.parse(text.trim());
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) return undefined;
  return url.origin + url.pathname.replace(/(\/v1)?(\/messages|\/chat\/completions|\/responses)?\/*$/, '');
}

export function addressOf(server: Server & Partial<Endpoint>): string {
  const address = server.api === 'vscode' ? 'vscode' : serverAddress(server.url ?? makersAddress(server));
  if (address) return address;
  const rule = "The server's address must start with http:// or https:// and hold no password.";
  throw new UserError(`${rule} ${server.advice?.url ?? ''}`.trim());
}

function makersAddress({ api = 'anthropic', region }: Server): string {
  if (api === 'bedrock') return `https://bedrock-runtime.${region}.amazonaws.com`;
  if (api !== 'vertex') return api === 'anthropic' ? ANTHROPIC : OPENAI;
  if (region === 'us' || region === 'eu') return `https://aiplatform.${region}.rep.googleapis.com`;
  return `https://${region === 'global' ? '' : `${region}-`}aiplatform.googleapis.com`;
}

export function recordOf(server: Server & Partial<Endpoint>): ProviderRecord {
  const { api = 'anthropic', aliases = {} } = server;
  return { id: addressOf(server), aliases, ...(api !== 'anthropic' && api !== 'vscode' && { api }) };
}

export function lacksKey(server: Server): boolean {
  return !server.key && [ANTHROPIC, OPENAI].includes(addressOf(server));
}

/** Any server but Anthropic's may spend minutes on a long prompt before it says a word. */
export function silenceOf(server: Server): number {
  return server.silenceMs ?? (addressOf(server) === ANTHROPIC ? 120_000 : 290_000);
}

/** The default provider as Claude Code's variables describe it. */
export function endpointFromEnvironment(env: Environment): Server {
  const given = reader(env);
  const aliases = [
    ...MODEL_ALIASES.map((alias) => [alias, given(`ANTHROPIC_DEFAULT_${alias.toUpperCase()}_MODEL`)]),
    ['fast', given('ANTHROPIC_SMALL_FAST_MODEL')],
  ];
  const direct = { url: given('ANTHROPIC_BASE_URL'), key: given('ANTHROPIC_API_KEY') ?? given('ANTHROPIC_AUTH_TOKEN') };
  return {
    ...(cloudIn(env) ?? direct),
    aliases: Object.fromEntries(aliases.filter(([, model]) => model)),
    silenceMs: silenceIn(env),
  };
}

function cloudIn(env: Environment): Server | undefined {
  const given = reader(env);
  const isOn = (name: string): boolean => /^(1|true|yes|on)$/i.test(given(name) ?? '');
  const cloud = ['BEDROCK', 'VERTEX', 'MANTLE', 'FOUNDRY'].find((name) => isOn(`CLAUDE_CODE_USE_${name}`));
  if (!cloud) return undefined;
  const chosenBy = `CLAUDE_CODE_USE_${cloud}`;
  const url = given(`ANTHROPIC_${cloud === 'MANTLE' ? 'BEDROCK_MANTLE' : cloud}_BASE_URL`);
  const skipAuth = isOn(`CLAUDE_CODE_SKIP_${cloud}_AUTH`);
  const [key, aws] = [given('AWS_BEARER_TOKEN_BEDROCK'), placeIn(env, 'bedrock')];
  if (cloud === 'BEDROCK') return { api: 'bedrock', chosenBy, url, key, skipAuth, ...aws };
  if (cloud === 'VERTEX') return { api: 'vertex', chosenBy, url, skipAuth, ...placeIn(env, 'vertex') };

  // These two speak the Messages API as it is.
  if (cloud === 'MANTLE')
    return { chosenBy, url: url ?? `https://bedrock-mantle.${aws.region}.api.aws/anthropic`, key };
  const resource = given('ANTHROPIC_FOUNDRY_RESOURCE');
  if (!url && !resource) throw new UserError(`${chosenBy} needs ANTHROPIC_FOUNDRY_RESOURCE. Set that, or unset this.`);
  return {
    chosenBy,
    url: url ?? `https://${resource}.services.ai.azure.com/anthropic`,
    key: given('ANTHROPIC_FOUNDRY_API_KEY') ?? given('ANTHROPIC_FOUNDRY_AUTH_TOKEN'),
  };
}

function placeIn(env: Environment, api: Api): Pick<Server, 'region' | 'project'> {
  const given = reader(env);
  if (api === 'bedrock') return { region: given('AWS_REGION') ?? given('AWS_DEFAULT_REGION') ?? 'us-east-1' };
  if (api !== 'vertex') return {};
  const project = given('ANTHROPIC_VERTEX_PROJECT_ID') ?? given('GOOGLE_CLOUD_PROJECT');
  return { region: given('CLOUD_ML_REGION') ?? 'global', project };
}

function silenceIn(env: Environment): number | undefined {
  const text = reader(env)('API_TIMEOUT_MS');
  if (text === undefined) return undefined;
  // Timers take no more than this, and people set huge values to mean "never".
  if (/^\d+$/.test(text) && Number(text) > 0) return Math.min(Number(text), 2 ** 31 - 1);
  throw new UserError('API_TIMEOUT_MS must be a number of milliseconds, such as 600000. Correct or unset it.');
}

/** The environment's key, headers and aliases go only to the environment's own server. */
export function environmentFor(address: string, env: Environment): Server {
  const own = endpointFromEnvironment(env);
  if (address === serverAddress(own.url ?? makersAddress(own))) return own;
  return { withheldHeaders: headerNames(env.ANTHROPIC_CUSTOM_HEADERS), silenceMs: own.silenceMs };
}

/** The server of an entry in providers.json. Its key is the one in the variable that the entry names. */
export function serverOf({ api, url, keyEnv, region, project, aliases }: ProviderEntry, env: Environment): Server {
  if (api === 'vscode') return { api, aliases };
  const place = placeIn(env, api);
  const server = {
    api,
    url,
    key: keyEnv && reader(env)(keyEnv),
    region: region ?? place.region,
    project: project ?? place.project,
    aliases,
  };
  const { withheldHeaders, silenceMs } = environmentFor(addressOf(server), env);
  const withheld = api.startsWith('openai') ? headerNames(env.OPENAI_CUSTOM_HEADERS) : withheldHeaders;
  return { ...server, silenceMs, withheldHeaders: withheld };
}

function headerNames(lines = ''): string[] {
  return (lines.match(/^[^:\n]+/gm) ?? []).map((name) => name.trim());
}

function reader(env: Environment): (name: string) => string | undefined {
  return (name) => env[name]?.trim() || undefined;
}
