import { realpathSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import type { Overrides } from '../../protocol/events.ts';
import { deputyHomeOf, homeOf } from './home.ts';
import { readJsonFile } from './json.ts';
import { locateProject, type Project } from './project.ts';
import { recordOf } from './values.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

/** Where a user works and where their configuration lives. Nothing in `core` reads `process.env` or `cwd`. */
export interface Workspace {
  /** The working directory, with links resolved. */
  readonly root: string;
  /** Every open folder, `root` first. */
  readonly folders: readonly string[];
  readonly home: string;
  readonly claudeHome: string;
  /** Holds `managed-settings.json`. */
  readonly managedDir: string;
  readonly deputyHome: string;
  /** Where Deputy stores what belongs to this project. */
  readonly projectStore: string;
  readonly project: Project;
  /** The environment for child processes, which holds no model credentials. */
  readonly env: Environment;
  readonly overrides: Overrides;
  /** The folders whose own repositories may have git run programs: those of a trusted window, or under `--trust`. */
  readonly trustedFolders?: readonly string[];
}

export const CREDENTIALS =
  /^(ANTHROPIC_((FOUNDRY_)?(API_KEY|AUTH_TOKEN)|CUSTOM_HEADERS|BASE_URL)|AWS_BEARER_TOKEN_BEDROCK)$/i;

export function locateWorkspace(
  folders: readonly [string, ...string[]],
  env: Environment,
  overrides: Partial<Overrides> = {},
): Workspace {
  const root = realpathSync.native(folders[0]);
  const home = homeOf(env);
  const deputyHome = deputyHomeOf(env);
  return {
    root,
    folders: [root, ...folders.slice(1).map((folder) => realpathSync.native(folder))],
    home,
    claudeHome: resolve(env.CLAUDE_CONFIG_DIR || join(home, '.claude')),
    managedDir: managedDir(env),
    deputyHome,
    ...locateProject(deputyHome, root),
    // The user may add a provider while a window is open.
    get env() {
      return withoutKeys(env, deputyHome);
    },
    overrides: { allow: [], deny: [], projectConfig: true, ...overrides },
  };
}

/** Holds the project's worktrees, each under the id of its run. */
export function worktreesDir({ deputyHome, projectStore }: Workspace): string {
  return join(deputyHome, 'worktrees', basename(projectStore));
}

export function providersPath(deputyHome: string): string {
  return join(deputyHome, 'providers.json');
}

function withoutKeys(env: Environment, deputyHome: string): Environment {
  const providers = Object.values(readJsonFile(providersPath(deputyHome))?.data ?? {});
  const keys = new Set(providers.map((entry) => String(recordOf(entry).keyEnv).trim().toUpperCase()));
  return Object.fromEntries(
    Object.entries(env).filter(([name]) => !CREDENTIALS.test(name) && !keys.has(name.toUpperCase())),
  );
}

function managedDir(env: Environment): string {
  if (process.platform === 'win32') return join(env.ProgramFiles ?? 'C:\\Program Files', 'ClaudeCode');
  return process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';
}
