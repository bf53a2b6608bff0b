// Checking files on disk, for the command line.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { UserError } from '../errors.ts';
import { projectFolders } from '../settings/files.ts';
import type { Workspace } from '../workspace.ts';
import { checkDefinition, checkSettingsText } from './check.ts';
import { agentsFolderOf, locator } from './checks/whereabouts.ts';
import { parseAgentFile } from './definition.ts';
import { loadAgentFile } from './load.ts';
import { filesBelow, isMarkdown } from './places.ts';
import { type Problem, problem } from './problem.ts';

export interface CheckedFile {
  readonly file: string;
  readonly text: string;
  readonly problems: readonly Problem[];
  /** Checks another text as if the file held it. */
  recheck(text: string): readonly Problem[];
}

/** A kind of file that `deputy check` knows. */
export interface FileKind {
  /** Where a project keeps them: files or folders, from the project's folder. */
  readonly places: readonly string[];
  /** Whether a file could be of this kind, going by its name. */
  accepts(file: string): boolean;
  /** Whether a file below a folder is where this kind belongs. If some are, the rest are not checked. */
  belongs(file: string, top: string): boolean;
  checker(workspace: Workspace): (file: string) => CheckedFile;
}

export const AGENT_FILES: FileKind = {
  places: [join('.claude', 'agents')],
  accepts: isMarkdown,
  belongs: (file, top) =>
    /[\\/]\.claude[\\/]agents[\\/]/.test(file) || agentsFolderOf(file.slice(top.length)) !== undefined,
  checker(workspace) {
    const locate = locator(workspace);
    return (file) => {
      const { origin, around } = locate(file);
      const definition = loadAgentFile(file, origin);
      const recheck = (text: string): Problem[] => checkDefinition(parseAgentFile(text, origin), around);
      return { file, text: definition.text, problems: checkDefinition(definition, around), recheck };
    };
  },
};

export const SETTINGS_FILES: FileKind = {
  places: [join('.claude', 'settings.json'), join('.claude', 'settings.local.json')],
  accepts: (file) => /settings(\.local)?\.json$/.test(file) && basename(dirname(file)) !== '.vscode',
  belongs: (file) => basename(dirname(file)) === '.claude',
  checker: (workspace) => (file) => {
    const text = readFileSync(file, 'utf8');
    const recheck = (other: string): Problem[] => checkSettingsText(workspace, file, other);
    return { file, text, problems: recheck(text), recheck };
  },
};

/** Checks files and folders, or with no paths the project's own. */
export function checkFiles(workspace: Workspace, paths: readonly string[], kinds: readonly FileKind[]): CheckedFile[] {
  const usual = projectFolders(workspace)
    .flatMap((folder) => kinds.flatMap(({ places }) => places.map((place) => join(folder, place))))
    .filter((path) => existsSync(path));
  const kindOf = (file: string): FileKind | undefined => kinds.find((kind) => kind.accepts(file));
  const found = (paths.length > 0 ? paths : usual).flatMap((given) => {
    const path = resolve(workspace.root, given);
    if (!existsSync(path)) throw new UserError(`There is no file or folder ${given}.`);
    if (!statSync(path).isDirectory()) {
      if (kindOf(path)) return [{ path, fault: undefined }];
      throw new UserError(
        `${given} is not a kind of file that Deputy checks. Name an agent or settings file, or a folder.`,
      );
    }
    const files = filesBelow(path, (file) => kindOf(file) !== undefined);
    const belonging = files.filter((file) => file.fault ?? kindOf(file.path)?.belongs(file.path, path));
    return belonging.length > 0 ? belonging : files;
  });
  const checkers = new Map(kinds.map((kind) => [kind, kind.checker(workspace)]));
  return [...new Map(found.map(({ path, fault }) => [path, fault]))].flatMap(([file, fault]) => {
    const kind = kindOf(file);
    if (fault === undefined) return (kind && checkers.get(kind)?.(file)) ?? [];
    const problems = [problem('error', 'unreadable-file', { start: 0, end: 0 }, fault)];
    return { file, text: '', problems, recheck: () => problems };
  });
}
