import type { ReviewReport } from '../../protocol/findings.ts';
import type { Launch } from '../../protocol/launch.ts';
import { type Part, sizeOf } from './parts.ts';
import changes from './prompts/changes.md';
import common from './prompts/common.md';
import files from './prompts/files.md';
import find from './prompts/find.md';
import kinds from './prompts/kinds.md';
import onePart from './prompts/part.md';
import selection from './prompts/selection.md';
import verify from './prompts/verify.md';

const INSTRUCTIONS = { selection, files, changes };
const KINDS = kinds.trim().split('\n');

/** Each agent reads each part. The journal keeps this, so a resumed review reads the same code. */
export interface Plan {
  readonly kind: keyof typeof INSTRUCTIONS;
  readonly agents: readonly string[];
  readonly parts: readonly Part[];
  /** The focus and the commit messages. */
  readonly intent?: string;
  readonly model?: string;
  /** For a deep review: the bytes that a verifier's task has for candidate findings. */
  readonly candidateRoom?: number;
  /** What an earlier review found in the files that have not changed since. */
  readonly earlier?: ReviewReport;
}

export function instructionsOf({ kind, intent }: Pick<Plan, 'kind' | 'intent'>, isOnePart: boolean): string {
  return [INSTRUCTIONS[kind], common, isOnePart && onePart, intent && `${intent}\n`].filter(Boolean).join('\n');
}

/** The bytes of a task that are not its part, or a verifier's candidates. */
export function sizeBesidePart(plan: Pick<Plan, 'kind' | 'intent'>, isDeep: boolean): number {
  return sizeOf([instructionsOf(plan, true), ...(isDeep ? [verify] : [])]);
}

/** The reviewers of a plain review, or the finders of a deep one. */
export function launchesOf(plan: Plan, parts = [...plan.parts.keys()]): Launch[] {
  return plan.agents.flatMap((agent) =>
    parts.flatMap((part) =>
      plan.candidateRoom === undefined
        ? launchOf(plan, agent, part)
        : KINDS.map((kind) => launchOf(plan, agent, part, `Check ${kind.split(':')[0]} in`, `${find.trim()} ${kind}`)),
    ),
  );
}

export function verifierOf(plan: Plan, part: number, candidates: readonly string[]): Launch {
  return launchOf(plan, plan.agents[0] ?? '', part, 'Verify findings in', [verify, ...candidates].join('\n'));
}

function launchOf(plan: Plan, agent: string, index: number, verb?: string, ending?: string): Launch {
  const { parts, model } = plan;
  const { files: names = [], code = '' } = parts[index] ?? {};
  const several = parts.length > 1;
  const title = several ? [`Part ${index + 1} of ${parts.length}:`, verb] : [verb ?? 'Review'];
  return {
    agent,
    model,
    title: [...title, listed(names)].filter(Boolean).join(' '),
    task: `${instructionsOf(plan, several)}\n${code}${ending ? `\n\n${ending}` : ''}`,
    report: { kind: 'findings', hasCode: true },
  };
}

export function listed(names: readonly string[]): string {
  return names.length > 3 ? `${names.slice(0, 2).join(', ')} and ${names.length - 2} more` : names.join(', ');
}
