// Checking files on disk, for the command line.

import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { parseAgentFile } from '../config/agents/definition.ts';
import { loadAgentFile } from '../config/agents/load.ts';
import type { Config } from '../config/config.ts';
import { type Problem, problem } from '../config/problem.ts';
import { loadSkill } from '../config/skills/discover.ts';
import { parseSkill } from '../config/skills/skill.ts';
import { UserError } from '../system/errors.ts';
import { filesBelow, isMarkdown, readRegularFile } from '../system/files.ts';
import { checkDefinition, checkSettingsText } from './check.ts';
import { agentsFolderOf, checkContexts, isPartHolder } from './checks/context.ts';
import { checkPluginText, isPluginFile } from './checks/plugins.ts';
import { checkSkillFile, isSkillFile, skillContexts } from './checks/skills.ts';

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
  readonly locations: readonly string[];
  /** Whether a file could be of this kind, going by its name. */
  accepts(file: string, config: Config): boolean;
  /** Whether a file below a folder is where this kind belongs. If some are, the rest are not checked. */
  belongs(file: string, top: string): boolean;
  checker(config: Config): (file: string) => CheckedFile;
}

export const AGENT_FILES: FileKind = {
  locations: [join('.claude', 'agents')],
  accepts: (file, config) => isMarkdown(file) && !isSkillFile(config, file),
  belongs: (file, top) =>
    /[\\/]\.claude[\\/]agents[\\/]/.test(file) ||
    (agentsFolderOf(file.slice(top.length)) !== undefined &&
      !/[\\/]skills[\\/].+[\\/]agents[\\/]/.test(file.slice(top.length))),
  checker(own) {
    const contextOf = checkContexts(own);
    return (file) => {
      const { origin, config } = contextOf(file);
      const definition = loadAgentFile(file, origin);
      const recheck = (text: string): Problem[] => checkDefinition(parseAgentFile(text, origin), config);
      return { file, text: definition.text, problems: checkDefinition(definition, config), recheck };
    };
  },
};

export const SETTINGS_FILES: FileKind = {
  locations: [join('.claude', 'settings.json'), join('.claude', 'settings.local.json')],
  accepts: (file) => /settings(\.local)?\.json$/.test(file) && basename(dirname(file)) !== '.vscode',
  belongs: (file) => basename(dirname(file)) === '.claude',
  checker: textChecker(checkSettingsText),
};

export const SKILL_FILES: FileKind = {
  locations: [join('.claude', 'commands'), join('.claude', 'skills')],
  accepts: (file, config) => isSkillFile(config, file),
  belongs: () => true,
  checker(own) {
    const contextOf = skillContexts(own);
    return (file) => {
      const { origin, config } = contextOf(file);
      const skill = loadSkill(origin);
      const recheck = (text: string): Problem[] => checkSkillFile(parseSkill(text, origin), config);
      return { file, text: skill.reading.text, problems: checkSkillFile(skill, config), recheck };
    };
  },
};

export const PLUGIN_FILES: FileKind = {
  locations: [],
  accepts: isPluginFile,
  belongs: () => true,
  checker: textChecker(checkPluginText),
};

function textChecker(check: (config: Config, file: string, text: string) => Problem[]): FileKind['checker'] {
  return (config) => (file) => {
    const text = readRegularFile(file).toString();
    const recheck = (other: string): Problem[] => check(config, file, other);
    return { file, text, problems: recheck(text), recheck };
  };
}

/** Checks files and folders, or with no paths the project's own. */
export function checkFiles(config: Config, paths: readonly string[], kinds: readonly FileKind[]): CheckedFile[] {
  const usual = config.projectFolders
    .flatMap((folder) => [
      ...kinds.flatMap(({ locations }) => locations.map((place) => join(folder, place))),
      // A plugin, or a marketplace of them, can keep its parts anywhere.
      ...(isPartHolder(folder) ? [folder] : []),
    ])
    .filter((path) => existsSync(path));
  const kindOf = (file: string): FileKind | undefined => kinds.find((kind) => kind.accepts(file, config));
  const found = (paths.length > 0 ? paths : usual).flatMap((given) => {
    const path = resolve(config.workspace.root, given);
    if (!existsSync(path)) throw new UserError(`There is no file or folder ${given}.`);
    if (!statSync(path).isDirectory()) {
      if (kindOf(path)) return [{ path, fault: undefined }];
      throw new UserError(
        `${given} is not a kind of file that Deputy checks. Name an agent, command, skill, manifest or settings file, or a folder.`,
      );
    }
    const files = filesBelow(path, (file) => kindOf(file) !== undefined);
    const belonging = files.filter((file) => file.fault ?? kindOf(file.path)?.belongs(file.path, path));
    return belonging.length > 0 || paths.length === 0 ? belonging : files;
  });
  const checkers = new Map(kinds.map((kind) => [kind, kind.checker(config)]));
  return [...new Map(found.map(({ path, fault }) => [path, fault]))].flatMap(([file, fault]) => {
    const kind = kindOf(file);
    if (fault === undefined) return (kind && checkers.get(kind)?.(file)) ?? [];
    const problems = [problem('error', 'unreadable-file', { start: 0, end: 0 }, fault)];
    return { file, text: '', problems, recheck: () => problems };
  });
}
