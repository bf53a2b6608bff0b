import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { ifPresent, messageOf } from '../errors.ts';
import type { Workspace } from '../workspace.ts';

export interface JsonFile {
  readonly path: string;
  readonly text: string;
  /** Empty when there is a problem. */
  readonly data: Readonly<Record<string, unknown>>;
  readonly problem?: { readonly line: number; readonly message: string };
}

export interface SettingsFile extends JsonFile {
  readonly scope: 'managed' | 'local' | 'project' | 'user';
  /** The folder that its `/path` rules start from. */
  readonly base: string;
}

/** Each open folder and those above it, up to the root of its repository, nearest first. */
export function projectFolders(workspace: Workspace): string[] {
  if (!workspace.overrides.projectConfig) return [];
  const folders = workspace.folders.flatMap((start) => {
    const way = [start];
    for (let folder = start; !existsSync(join(folder, '.git')); way.push(folder)) {
      if (dirname(folder) === folder) return [start];
      folder = dirname(folder);
    }
    return way;
  });
  return [...new Set(folders)].filter((folder) => join(folder, '.claude') !== workspace.claudeHome);
}

/** The settings files that exist, the strongest first. */
export function readSettingsFiles(workspace: Workspace): SettingsFile[] {
  const read = (scope: SettingsFile['scope'], base: string, path: string): SettingsFile[] => {
    const file = readJsonFile(path);
    return file ? [{ ...file, scope, base }] : [];
  };
  return [
    ...read('managed', workspace.root, join(workspace.managedDir, 'managed-settings.json')),
    ...projectFolders(workspace).flatMap((folder) => [
      ...read('local', folder, join(folder, '.claude', 'settings.local.json')),
      ...read('project', folder, join(folder, '.claude', 'settings.json')),
    ]),
    ...read('user', workspace.root, join(workspace.claudeHome, 'settings.json')),
  ];
}

const parsed = new Map<string, { readonly stamp: string; readonly file: JsonFile }>();

/** Reads JSON with comments. An unchanged file gives the same object again, for the price of one `stat`. */
export function readJsonFile(path: string): JsonFile | undefined {
  try {
    const stats = ifPresent(() => statSync(path, { throwIfNoEntry: false }));
    if (!stats) return undefined;
    const stamp = `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
    const known = parsed.get(path);
    if (known?.stamp === stamp) return known.file;
    const file = parseJsonFile(path, new TextDecoder().decode(readFileSync(path)));
    parsed.set(path, { stamp, file });
    return file;
  } catch (error) {
    return { path, text: '', data: {}, problem: { line: 1, message: messageOf(error) } };
  }
}

export function parseJsonFile(path: string, text: string): JsonFile {
  const errors: ParseError[] = [];
  const data: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  const [error] = errors;
  if (!error && isRecord(data)) return { path, text, data };
  const line = text.slice(0, error?.offset ?? 0).split('\n').length;
  const words = error ? printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&') : 'an object expected';
  return { path, text, data: {}, problem: { line, message: words.toLowerCase() } };
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
