// Finds the commands and skills of every source.

import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { attempt } from '../../system/errors.ts';
import { fileCache, isMarkdown } from '../../system/files.ts';
import { fullName } from '../names.ts';
import { markdownFiles, placesOf, type Source } from '../sources.ts';
import { parseSkill, type Skill, type SkillOrigin } from './skill.ts';

const cached = fileCache<Skill>();

/** Every command and skill file, the strongest first: skills before commands, and the user's before the project's. */
export function loadSkills(sources: readonly Source[]): Skill[] {
  const ordered = ['managed', 'user', 'project', 'plugin'].flatMap((kind) =>
    sources.filter((source) => source.kind === kind),
  );
  return [...ordered.flatMap(skillOrigins), ...ordered.flatMap(commandOrigins)].map(loadSkill);
}

export function loadSkill(origin: SkillOrigin): Skill {
  const { file, name, source, plugin } = origin;
  return cached(file, JSON.stringify([name, source, plugin?.variables, plugin?.fromProject]), (content) => {
    if (content.fault !== undefined) return parseSkill('', origin, content.fault);
    // A link in a repository must not bring another file of this machine into the prompt.
    if (!isMarkdown(realpathSync.native(file))) return parseSkill('', origin, 'It is a link to no Markdown file.');
    return parseSkill(content.text, origin);
  });
}

/** The strongest of each name. If it is broken no weaker one runs instead, since that may have fewer limits. */
export function strongestSkills(skills: readonly Skill[]): Skill[] {
  const seen = new Set<string>();
  return skills.filter(({ name }) => !seen.has(name) && seen.add(name));
}

/** The skill that a name stands for, in full or short. In a plugin's own files, that plugin's skill comes first. */
export function skillFor(skills: readonly Skill[], usedBy: string, written: string): Skill | undefined {
  const aliases = skills.flatMap((skill) => (skill.alias ? [[skill.alias, skill] as const] : []));
  const byName = new Map([...aliases, ...skills.map((skill) => [skill.name, skill] as const)]);
  return byName.get(fullName(written, byName.keys(), usedBy) ?? '');
}

function skillOrigins(source: Source): SkillOrigin[] {
  // A plugin may name a skill's own folder, or a folder of skills.
  const folders = placesOf(source, 'skills').flatMap((place) =>
    source.plugin && existsSync(join(place, 'SKILL.md')) ? place : namesIn(place).map((name) => join(place, name)),
  );
  return [...new Set(folders)]
    .map((folder) => join(folder, 'SKILL.md'))
    .filter((file) => existsSync(file))
    .map((file) => skillOrigin(source, file));
}

function commandOrigins(source: Source): SkillOrigin[] {
  return markdownFiles(source, 'commands')
    .filter(({ path, fault }) => !fault && !/^(\..*|README\.md)$/i.test(basename(path)))
    .map(({ path, subfolders }) => skillOrigin(source, path, subfolders));
}

export function skillOrigin(
  { kind: source, plugin }: Pick<Source, 'kind' | 'plugin'>,
  file: string,
  subfolders: readonly string[] = [],
): SkillOrigin {
  const kind = basename(file) === 'SKILL.md' ? 'skill' : 'command';
  const own = kind === 'skill' ? [basename(dirname(file))] : [...subfolders, basename(file).slice(0, -'.md'.length)];
  return { name: [...(plugin ? [plugin.name] : []), ...own].join(':'), kind, source, plugin, file };
}

/** An agent that needs a skill from an unreadable folder is told that it is missing. */
function namesIn(folder: string): string[] {
  return existsSync(folder) ? (attempt(() => readdirSync(folder).sort()) ?? []) : [];
}
