import type { Launch } from '../../protocol/launch.ts';
import type { Part } from './parts.ts';
import changes from './prompts/changes.md';
import common from './prompts/common.md';
import files from './prompts/files.md';
import onePart from './prompts/part.md';
import selection from './prompts/selection.md';

const INSTRUCTIONS = { selection, files, changes };

/** Each agent reads each part. The journal keeps this, so a resumed review reads the same code. */
export interface Plan {
  readonly kind: keyof typeof INSTRUCTIONS;
  readonly agents: readonly string[];
  readonly parts: readonly Part[];
}

export function launchesOf({ kind, agents, parts }: Plan): Launch[] {
  const several = parts.length > 1;
  const instructions = [INSTRUCTIONS[kind], common, ...(several ? [onePart] : [])].join('\n');
  return agents.flatMap((agent) =>
    parts.map((part, index) => ({
      agent,
      title: `${several ? `Part ${index + 1} of ${parts.length}:` : 'Review'} ${listed(part.files)}`,
      task: `${instructions}\n${part.code}`,
      report: { kind: 'findings' },
    })),
  );
}

export function listed(names: readonly string[]): string {
  return names.length > 3 ? `${names.slice(0, 2).join(', ')} and ${names.length - 2} more` : names.join(', ');
}
