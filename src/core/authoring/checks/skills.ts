// Checks of a command or skill.

import { basename, dirname, join, sep } from 'node:path';
import { spanOfWord } from '../../config/agents/read/entry.ts';
import type { Config } from '../../config/config.ts';
import { type Problem, problem } from '../../config/problem.ts';
import { skillOrigin } from '../../config/skills/discover.ts';
import { parseSkill, type Skill, type SkillOrigin } from '../../config/skills/skill.ts';
import { shownPath } from '../../system/paths.ts';
import { isPartHolder, placementIn, placements } from './context.ts';
import { checkHooks } from './hooks.ts';
import { problemAt } from './names.ts';
import { checkDelegate, checkModel, checkTool, type ReferenceProblem } from './references.ts';

export function isSkillFile(config: Config, file: string): boolean {
  if (basename(file) === 'SKILL.md') return true;
  if (!/\.md$/i.test(file) || /^README\.md$/i.test(basename(file))) return false;
  const at = file.lastIndexOf(`${sep}commands${sep}`);
  return (at > 0 && isPartHolder(file.slice(0, at))) || placementIn(config, 'commands', file) !== undefined;
}

/** Tells for any command or skill file what it is called, and what it is checked against. */
export function skillContexts(own: Config): (file: string) => { origin: SkillOrigin; config: Config } {
  const [ofSkill, ofCommand] = [placements(own, 'skills'), placements(own, 'commands')];
  return (file) => {
    const { config, source, subfolders } = (basename(file) === 'SKILL.md' ? ofSkill : ofCommand)(file);
    return { origin: skillOrigin(source, file, subfolders), config };
  };
}

/** The problems of a text that need not be saved. */
export function checkSkillText(own: Config, file: string, text: string): Problem[] {
  const { origin, config } = skillContexts(own)(file);
  return checkSkillFile(parseSkill(text, origin), config);
}

export function checkSkillFile(skill: Skill, config: Config): Problem[] {
  const { text, used, toolLists, problems } = skill.reading;
  const within = (field: string, references: ReferenceProblem[]): Problem[] => {
    const entry = used.get(field);
    return entry ? references.map((reference) => problemAt(reference, spanOfWord(entry, reference.word))) : [];
  };
  const atKey = (field: string, severity: Problem['severity'], code: string, message: string): Problem[] => {
    const entry = used.get(field);
    return entry ? [problem(severity, code, entry.keySpan, message)] : [];
  };
  const hooks = used.get('hooks');
  return [
    ...problems,
    ...within('model', checkModel(skill.model ?? 'inherit')),
    ...toolLists.flatMap(({ items, denies }) =>
      items.flatMap(({ tool, span }) => checkTool(tool, denies).map((reference) => problemAt(reference, span))),
    ),
    ...(skill.fork
      ? within('agent', checkDelegate(skill.fork.agent, skill.name, config))
      : atKey('agent', 'warning', 'unused-field', '`agent` counts only with `context: fork`.')),
    ...atKey('paths', 'info', 'claude-code-only', 'Deputy lists this skill whatever files are in use.'),
    ...(hooks ? checkHooks(text, hooks, skill.hooks, config) : []),
    ...checkPositions(skill),
    ...checkName(skill, config),
  ].sort((a, b) => a.start - b.start);
}

/** Older commands count their arguments from `$1`. */
function checkPositions({ kind, argumentHint, reading: { text } }: Skill): Problem[] {
  const start = text.search(/(?<!\\)\$1(?![\w.,]?\d|\w)/);
  if (kind !== 'command' || !argumentHint || start < 0 || /\$0\b/.test(text)) return [];
  const message = '`$1` is the second argument. The first is `$0`.';
  return [problem('info', 'argument-position', { start, end: start + 2 }, message)];
}

function checkName({ name, file }: Skill, config: Config): Problem[] {
  const top = { start: 0, end: 0 };
  if (!config.skillFiles().some((skill) => skill.file === file)) {
    const isTooDeep = file.includes(join('.claude', 'skills')) && basename(dirname(dirname(file))) !== 'skills';
    const message = 'This is not loaded. A skill belongs in .claude/skills/NAME/SKILL.md.';
    return isTooDeep ? [problem('warning', 'misplaced-skill', top, message)] : [];
  }
  const holder = config.skills().find((skill) => skill.name === name);
  if (!holder || holder.file === file) return [];
  const message = `${shownPath(config.workspace.root, holder.file)} has the same name and is used instead.`;
  return [problem('info', 'shadowed', top, message)];
}
