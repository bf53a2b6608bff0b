import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Agent } from '../config/agents/agent.ts';
import type { Config } from '../config/config.ts';
import { readRegularFile } from '../system/files.ts';
import { isInside, resolveLinks } from '../system/paths.ts';
import guidance from './memory.md';

const MAX_LINES = 200;
const MAX_BYTES = 25_000;

/** The folder of an agent's notes, which is never in a worktree. It need not exist yet. */
export function memoryDir({ workspace, projectFolders }: Config, agent: Agent): string | undefined {
  if (!agent.memory) return undefined;
  const name = agent.name.replace(/[\\/:*?"<>|]|^\.+$/g, '-');
  if (agent.memory === 'user') return join(workspace.claudeHome, 'agent-memory', name);
  if (!workspace.overrides.projectConfig) return undefined;
  const { file } = agent;
  const project = projectFolders.find((folder) => file && isInside(join(folder, '.claude'), file));
  return join(
    project ?? workspace.root,
    '.claude',
    agent.memory === 'local' ? 'agent-memory-local' : 'agent-memory',
    name,
  );
}

/** The part of the system prompt that tells an agent of its memory. */
export function memorySection(config: Config, agent: Agent): string | undefined {
  const folder = memoryDir(config, agent);
  if (!folder) return undefined;
  // A link in a repository must not bring another file of this machine into the prompt.
  const isGenuine = (path: string): boolean => agent.memory === 'user' || resolveLinks(path) === path;
  if (agent.memory === 'local' && isGenuine(folder)) keepOutOfGit(dirname(folder));
  const file = join(folder, 'MEMORY.md');
  const notes = isGenuine(file) && existsSync(file) ? index(file) : 'MEMORY.md does not exist yet.';
  return `${guidance.replace('{folder}', () => folder)}\n${notes}`;
}

function index(file: string): string {
  const bytes = readRegularFile(file);
  const lines = new TextDecoder().decode(bytes.subarray(0, MAX_BYTES)).trimEnd().split(/\r?\n/);
  const isCut = bytes.length > MAX_BYTES || lines.length > MAX_LINES;
  const shown = `<file path="MEMORY.md">\n${lines.slice(0, MAX_LINES).join('\n')}\n</file>`;
  return isCut ? `${shown}\nThat is only the start of MEMORY.md. Shorten it.` : shown;
}

function keepOutOfGit(folder: string): void {
  const file = join(folder, '.gitignore');
  if (existsSync(file)) return;
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, '*\n', { flag: 'wx' });
}
