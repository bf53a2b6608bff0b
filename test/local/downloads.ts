// The servers and models of the local tests. Each is fetched once, into the cache that clones share.
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { CACHE } from '../../scripts/downloads.ts';

/** Apache-2.0, from Hugging Face. It was trained to call functions. */
export const REAL_MODEL = 'HuggingFaceTB/SmolLM2-1.7B-Instruct';

const FOLDER = join(CACHE, 'local');
export const LLAMA_SERVER = join(FOLDER, 'llama.cpp-9222/bin/llama-server');
export const OLLAMA = join(FOLDER, 'ollama-0.24.0/bin/ollama');
const PYTHON_BIN = join(FOLDER, 'litellm-1.108.22/bin');
export const LITELLM = join(PYTHON_BIN, 'litellm');
export const REAL_WEIGHTS = join(FOLDER, 'weights/smollm2-1.7b.gguf');

/** Conda and Python environments cannot be moved, so a mark says that one is whole. */
async function installed(name: string, install: (folder: string) => Promise<unknown>): Promise<void> {
  const folder = join(FOLDER, name);
  if (existsSync(join(folder, '.complete'))) return;
  console.error(`Fetching ${name} into ${FOLDER}. This happens once.`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(FOLDER, { recursive: true });
  await install(folder);
  writeFileSync(join(folder, '.complete'), '');
}

function fromConda(name: string, version: string): Promise<void> {
  const build = process.platform === 'linux' ? '=cpu*' : '';
  // Each has its own prefix, since their copies of ggml clash.
  return installed(`${name}-${version}`, (prefix) =>
    execa('micromamba', [
      'create',
      '--quiet',
      '--yes',
      '--prefix',
      prefix,
      '--channel',
      'conda-forge',
      `${name}=${version}${build}`,
    ]),
  );
}

function fromHuggingFace(folder: string, ...files: string[]): Promise<unknown> {
  const env = { HF_HUB_DISABLE_TELEMETRY: '1' };
  return execa(join(PYTHON_BIN, 'hf'), ['download', REAL_MODEL, ...files, '--local-dir', folder], { env });
}

function writeGguf(source: string, ...args: string[]): Promise<unknown> {
  return execa(join(PYTHON_BIN, 'python'), [join(import.meta.dirname, 'write-gguf.py'), source, ...args]);
}

export async function fetchServers(): Promise<void> {
  if ((await execa('micromamba', ['--version'], { reject: false })).failed) {
    throw new Error('The local tests need micromamba, to fetch llama.cpp and Ollama, and Python 3.10 or later.');
  }
  await fromConda('llama.cpp', '9222');
  await fromConda('ollama', '0.24.0');
  await installed('litellm-1.108.22', async (folder) => {
    await execa('python3', ['-m', 'venv', folder]);
    await execa(join(PYTHON_BIN, 'pip'), ['install', '--quiet', 'litellm[proxy]==1.108.22', 'gguf==0.19.0']);
  });
  await installed('tokenizer', (folder) => fromHuggingFace(folder, 'tokenizer.json'));
}

/** 3.4 GB to download, and 1.8 GB to keep. */
export function fetchWeights(): Promise<void> {
  return installed('weights', async (folder) => {
    await fromHuggingFace(folder, 'config.json', 'tokenizer.json', 'model.safetensors');
    await writeGguf(folder, REAL_WEIGHTS);
    rmSync(join(folder, 'model.safetensors'));
  });
}

/** Writes a model of 8 MB that answers every prompt with these pieces. A last piece of null repeats the one before. */
export function writeScriptedModel(file: string, pieces: readonly (string | null)[]): Promise<unknown> {
  return writeGguf(join(FOLDER, 'tokenizer'), file, JSON.stringify(pieces));
}
