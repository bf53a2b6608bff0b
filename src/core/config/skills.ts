import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { headline } from '../../protocol/format.ts';
import { attempt } from '../system/errors.ts';
import { fileCache, isMarkdown } from '../system/files.ts';
import { bodyOf } from './agents/definition.ts';
import { findFrontmatter } from './agents/frontmatter.ts';
import type { Source } from './sources.ts';

export interface Skill {
  /** The name of its folder, after `plugin:` for a plugin's. */
  readonly name: string;
  readonly description: string;
  readonly file: string;
  readonly body: string;
  /** False with `disable-model-invocation`. */
  readonly modelInvocable: boolean;
}

const cached = fileCache<Skill[]>();

/** The skills, one for each name. Unlike with agents, the user's wins over the project's. */
export function findSkills(sources: readonly Source[]): Skill[] {
  const skills = ['managed', 'user', 'project', 'plugin']
    .flatMap((kind) => sources.filter((source) => source.kind === kind))
    .flatMap(({ folder, plugin }) => skillsIn(folder, plugin === undefined ? '' : `${plugin}:`));
  const seen = new Set<string>();
  return skills.filter(({ name }) => !seen.has(name) && seen.add(name));
}

/** The skill that an agent means by a name. A plugin's agent names that plugin's skills without the prefix. */
export function skillFor(skills: readonly Skill[], agent: string, name: string): Skill | undefined {
  const inPlugin = agent.slice(0, agent.lastIndexOf(':') + 1) + name;
  return skills.find((skill) => skill.name === inPlugin) ?? skills.find((skill) => skill.name === name);
}

/** The skills in the `skills` folder of a `.claude` folder or of a plugin. */
export function skillsIn(holder: string, prefix: string): Skill[] {
  return namesIn(join(holder, 'skills'))
    .map((name) => join(holder, 'skills', name, 'SKILL.md'))
    .filter(isSkillFile)
    .flatMap((file) =>
      cached(file, prefix, (content) => (content.fault === undefined ? [parseSkill(file, prefix, content.text)] : [])),
    );
}

/** A link in somebody's repository must not lead another kind of file into a prompt. */
function isSkillFile(file: string): boolean {
  return existsSync(file) && isMarkdown(realpathSync.native(file));
}

/** An agent that needs a skill from an unreadable folder is told that it is missing. */
function namesIn(folder: string): string[] {
  return existsSync(folder) ? (attempt(() => readdirSync(folder).sort()) ?? []) : [];
}

function parseSkill(file: string, prefix: string, text: string): Skill {
  const frontmatter = findFrontmatter(text);
  const valueOf = (name: string): unknown => frontmatter?.entries.findLast(({ key }) => key === name)?.read().value;
  const body = bodyOf(text, frontmatter);
  const description = valueOf('description');
  const disabled = valueOf('disable-model-invocation') ?? false;
  return {
    name: prefix + basename(dirname(file)),
    description: typeof description === 'string' ? description.trim() : headline(body, 200),
    file,
    body,
    modelInvocable: disabled === false || disabled === 'false',
  };
}
