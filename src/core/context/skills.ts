// What a model is told of commands and skills.

import { dirname } from 'node:path';
import { headline } from '../../protocol/format.ts';
import type { Agent } from '../config/agents/agent.ts';
import type { Config } from '../config/config.ts';
import type { Variables } from '../config/plugins.ts';
import { skillFor } from '../config/skills/discover.ts';
import type { Skill, SkillCall } from '../config/skills/skill.ts';
import { fillTemplate, type Part } from '../config/skills/template.ts';
import { slashed } from '../system/paths.ts';
import { clip } from '../system/text.ts';
import type { Workspace } from '../system/workspace.ts';

const MAX_PRELOADED_CHARACTERS = 100_000;
/** For all descriptions together. The more skills there are, the shorter each gets. */
const MAX_LIST_CHARACTERS = 16_000;
const MAX_DESCRIPTION_CHARACTERS = 1536;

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
  const room = Math.max(40, Math.min(MAX_DESCRIPTION_CHARACTERS, Math.floor(MAX_LIST_CHARACTERS / others.length)));
  const lines = others.map(
    ({ name, description, whenToUse = '' }) =>
      `- ${name}: ${headline(`${description} ${whenToUse}`.replace(/\s+/g, ' '), room)}`,
  );
  const list = lines.length > 0 ? [`# Skills that the Skill tool loads\n\n${lines.join('\n')}`] : [];
  return [...preloaded.map((skill) => preloadedText(config, skill)), ...list];
}

/** Sibling runs share the system prompt, so no `!` line runs for it. */
function preloadedText({ workspace }: Config, skill: Skill): string {
  const text = skillParts({ skill, args: '' }, skillVariables(workspace, skill))
    .map((part) => ('text' in part ? part.text : `!\`${part.command}\``))
    .join('');
  return `<skill name="${skill.name}">\n${clip(text.trim(), MAX_PRELOADED_CHARACTERS)}\n</skill>`;
}
