// What a model is told of commands and skills.

import { dirname } from 'node:path';
import type { Agent } from '../config/agents/agent.ts';
import type { Config } from '../config/config.ts';
import type { Variables } from '../config/plugins.ts';
import { skillFor } from '../config/skills/discover.ts';
import type { Skill, SkillCall } from '../config/skills/skill.ts';
import { fillTemplate, type Part } from '../config/skills/template.ts';
import { slashed } from '../system/paths.ts';
import { clip } from '../system/text.ts';
import type { Workspace } from '../system/workspace.ts';
import type { Entry } from './catalogue.ts';
import { listOf } from './catalogue.ts';

const MAX_PRELOADED_CHARACTERS = 100_000;

export function invocableSkills(config: Config): Skill[] {
  return config.skills().filter((skill) => skill.modelInvocable);
}

export function skillVariables({ root }: Workspace, { file, plugin }: Skill): Variables {
  return { CLAUDE_PROJECT_DIR: slashed(root), CLAUDE_SKILL_DIR: slashed(dirname(file)), ...plugin?.variables };
}

/** A skill's text, laid out as in Claude Code, since skills refer to their "base directory". */
export function skillParts({ skill, args }: SkillCall, variables: Variables): Part[] {
  const { kind, file, body, argumentNames } = skill;
  const { text } = skill.reading;
  const ending = text.slice(text.trimEnd().length).replaceAll('\r\n', '\n');
  const parts = fillTemplate(body + ending, { args, argumentNames, variables });
  return kind === 'skill' ? [{ text: `Base directory for this skill: ${dirname(file)}\n\n` }, ...parts] : parts;
}

/** The skills that the agent preloads, and a list of the others if it can load them. */
export function skillSections(config: Config, agent: Agent, canLoad: boolean): string[] {
  if (agent.skills.length === 0 && !canLoad) return [];
  const skills = invocableSkills(config);
  const preloaded = [...new Set(agent.skills)].flatMap((name) => skillFor(skills, agent.name, name) ?? []);
  const others = canLoad ? skills.filter((skill) => !preloaded.includes(skill)) : [];
  const { lines } = listOf(others.map(entryOfSkill));
  const list = lines.length > 0 ? [`# Skills that the Skill tool loads\n\n${lines.join('\n')}`] : [];
  return [...preloaded.map((skill) => preloadedText(config, skill)), ...list];
}

export function entryOfSkill({ name, description, whenToUse = '' }: Skill): Entry {
  return { name, description: `${description} ${whenToUse}` };
}

/** Sibling runs share the system prompt, so no `!` line runs for it. */
function preloadedText({ workspace }: Config, skill: Skill): string {
  const text = skillParts({ skill, args: '' }, skillVariables(workspace, skill))
    .map((part) => ('text' in part ? part.text : `!\`${part.command}\``))
    .join('');
  return `<skill name="${skill.name}">\n${clip(text.trim(), MAX_PRELOADED_CHARACTERS)}\n</skill>`;
}
