import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Agent } from '../definitions/agent.ts';
import { ifPresent } from '../errors.ts';
import { projectFolders } from '../settings/files.ts';
import { isInside, type Workspace } from '../workspace.ts';
import guidance from './memory.md';

const MAX_LINES = 200;
const MAX_BYTES = 25_000;

/** The folder of an agent's notes, which is never in a worktree. It need not exist yet. */
export function memoryDir(workspace: Workspace, agent: Agent): string | undefined {
  if (!agent.memory) return undefined;
  const name = agent.name.replace(/[\\/:*?"<>|]|^\.+$/g, '-');
  if (agent.memory === 'user') return join(workspace.claudeHome, 'agent-memory', name);
  if (!workspace.overrides.projectConfig) return undefined;
  const { file } = agent;
  const project = projectFolders(workspace).find((folder) => file && isInside(join(folder, '.claude'), file));
  return join(
    project ?? workspace.root,
    '.claude',
    agent.memory === 'local' ? 'agent-memory-local' : 'agent-memory',
    name,
  );
}

/** The part of the system prompt that tells an agent of its memory. */
export function recall(workspace: Workspace, agent: Agent): string | undefined {
  const folder = memoryDir(workspace, agent);
  if (!folder) return undefined;
  if (agent.memory === 'local') keepOutOfGit(dirname(folder));
  return `${guidance.replace('{folder}', () => folder)}\n${index(folder)}`;
}

function index(folder: string): string {
  const file = ifPresent(() => realpathSync.native(join(folder, 'MEMORY.md')));
  // A link in somebody's repository must not put another file of this machine in the prompt.
  if (!file || !isInside(realpathSync.native(folder), file)) return 'MEMORY.md does not exist yet.';
  const bytes = readFileSync(file);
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
