// Starts the real servers on loopback, each with a scratch home and none of the user's variables.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { makeProject } from '../support/project.ts';
import { LITELLM, LLAMA_SERVER, OLLAMA, writeScriptedModel } from './downloads.ts';

const START_MS = 240_000;

export interface Server {
  readonly url: string;
  stop(): Promise<void>;
}

/** The pieces of a reply that is one tool call. */
export const calling = (name: string, input: object): string[] => [
  '<tool_call>',
  `\n{"name": "${name}", "arguments": `,
  `${JSON.stringify(input)}}\n`,
  '</tool_call>',
];

/** Gives a folder with a file NAME.gguf for each model. */
export async function scriptedModels(models: Record<string, readonly (string | null)[]>): Promise<string> {
  const { dir } = makeProject();
  for (const [name, pieces] of Object.entries(models)) await writeScriptedModel(join(dir, `${name}.gguf`), pieces);
  return dir;
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}

async function start(program: string, health: string, setUp: (port: number) => { args: string[]; env?: object }) {
  const port = await freePort();
  const { args, env } = setUp(port);
  const scratch = makeProject();
  const options = { cwd: scratch.dir, env: { ...scratch.env, ...env }, extendEnv: false };
  const log = { file: scratch.path('log'), append: true };
  const child = execa(program, args, { ...options, stdout: log, stderr: log, reject: false });
  const url = `http://127.0.0.1:${port}`;
  const stop = async (): Promise<void> => {
    child.kill();
    await child;
  };
  const isReady = () =>
    fetch(url + health).then(
      ({ ok }) => ok,
      () => false,
    );
  for (const deadline = Date.now() + START_MS; !(await isReady()); await sleep(200)) {
    if (child.exitCode === null && Date.now() < deadline) continue;
    await stop();
    throw new Error(`${basename(program)} did not start:\n${scratch.read('log').slice(-3000)}`);
  }
  return { url, stop, options };
}

/** `models` is one file, or a folder whose models are served by their names. */
export function startLlama(models: string, window = 4096, ...more: string[]): Promise<Server> {
  const source = models.endsWith('.gguf')
    ? ['--model', models]
    : ['--models-dir', models, '--models-max', '16', '--threads', '1'];
  return start(LLAMA_SERVER, '/health', (port) => ({
    args: [...source, '--port', `${port}`, '--ctx-size', `${window}`, '--temp', '0', '--offline', ...more],
  }));
}

/** Serves these models of a folder, by default with Ollama's window of 4,096 tokens. */
export async function startOllama(
  folder: string,
  names: readonly string[],
  settings = ['repeat_penalty 1', 'num_thread 1'],
): Promise<Server> {
  const server = await start(OLLAMA, '/api/version', (port) => ({
    args: ['serve'],
    env: { OLLAMA_HOST: `127.0.0.1:${port}`, OLLAMA_NO_CLOUD: '1', OLLAMA_MAX_LOADED_MODELS: '8' },
  }));
  const template = readFileSync(join(import.meta.dirname, 'Modelfile'), 'utf8');
  for (const name of names) {
    const parameters = settings.map((setting) => `PARAMETER ${setting}`).join('\n');
    writeFileSync(
      join(server.options.cwd, 'Modelfile'),
      `FROM ${join(folder, `${name}.gguf`)}\n${parameters}\n${template}`,
    );
    await execa(OLLAMA, ['create', name], server.options);
  }
  return server;
}

/** A gateway with this key, in front of an Ollama's models. */
export function startLiteLlm(ollama: Server, names: readonly string[], key: string): Promise<Server> {
  const model_list = names.map((name) => ({
    model_name: name,
    litellm_params: { model: `ollama_chat/${name}`, api_base: ollama.url },
  }));
  const config = makeProject({ 'config.yaml': { model_list, litellm_settings: { drop_params: true } } }).path(
    'config.yaml',
  );
  return start(LITELLM, '/health/liveliness', (port) => ({
    args: ['--config', config, '--host', '127.0.0.1', '--port', `${port}`],
    // Without these it fetches its tables from the internet.
    env: {
      LITELLM_MASTER_KEY: key,
      LITELLM_LOCAL_MODEL_COST_MAP: 'True',
      LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: 'True',
    },
  }));
}
