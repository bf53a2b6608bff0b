import { dirname } from 'node:path';
import { headline } from '../../protocol/format.ts';
import type { Agent } from '../config/agents/agent.ts';
import type { Config } from '../config/config.ts';
import { skillFor } from '../config/skills/discover.ts';
import type { Skill } from '../config/skills/skill.ts';
import { clip } from '../system/text.ts';

const MAX_BODY_CHARACTERS = 100_000;
/** For all descriptions together. The more skills there are, the shorter each gets. */
const MAX_LIST_CHARACTERS = 16_000;

export function invocableSkills(config: Config): Skill[] {
  return config.skills().filter((skill) => skill.modelInvocable);
}

export function skillText({ name, file, body }: Skill, args = ''): string {
  const folder = dirname(file);
  const filled = body.replace(/\$ARGUMENTS\b|\$\{CLAUDE_SKILL_DIR\}/g, (slot) =>
    slot === '$ARGUMENTS' ? args : folder,
  );
  const rest = args && !body.includes('$ARGUMENTS') ? `\n\nArguments: ${args}` : '';
  return `<skill name="${name}" folder="${folder}">\n${clip(filled.trim() + rest, MAX_BODY_CHARACTERS)}\n</skill>`;
}

/** The skills that the agent preloads, and a list of the others if it can load them. */
export function skillSections(config: Config, agent: Agent, canLoad: boolean): string[] {
  if (agent.skills.length === 0 && !canLoad) return [];
  const skills = invocableSkills(config);
  const preloaded = [...new Set(agent.skills)].flatMap((name) => skillFor(skills, agent.name, name) ?? []);
  const others = canLoad ? skills.filter((skill) => !preloaded.includes(skill)) : [];
  const room = Math.max(40, Math.min(1000, Math.floor(MAX_LIST_CHARACTERS / others.length)));
  const lines = others.map(({ name, description }) => `- ${name}: ${headline(description.replace(/\s+/g, ' '), room)}`);
  const list = lines.length > 0 ? [`# Skills that the Skill tool loads\n\n${lines.join('\n')}`] : [];
  return [...preloaded.map((skill) => skillText(skill)), ...list];
}
