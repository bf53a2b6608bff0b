// The rules for each reviewed file: REVIEW.md, the CLAUDE.md of each folder above it, and rules whose `paths` match it.
import { join, resolve } from 'node:path';
import type { Agent } from '../config/agents/agent.ts';
import type { Config } from '../config/config.ts';
import { InstructionReader } from '../context/instruction-files.ts';
import { Instructions } from '../context/instructions.ts';

export const REVIEW_RULES = 'REVIEW.md';

export interface Rules {
  /** What the system prompt already holds. */
  readonly general: string | undefined;
  /** `file` is relative to `cwd`, as findings name it. */
  forFile(file: string): string[];
}

export function rulesOf(config: Config, agent: Agent, cwd: string, warn: (text: string) => void): Rules {
  const reader = new InstructionReader(config, agent, warn);
  const forReviews = config.projectFolders
    .toReversed()
    .flatMap((folder) => reader.read(join(folder, REVIEW_RULES), 'project'))
    .map(({ text }) => `<file path="${REVIEW_RULES}">\n${text}\n</file>`);
  const instructions = agent.omitClaudeMd ? undefined : new Instructions(config, agent, warn);
  return {
    general: instructions?.atStart(),
    forFile: (file) => [...forReviews, ...(instructions?.allFor(cwd, resolve(cwd, file)) ?? [])],
  };
}
