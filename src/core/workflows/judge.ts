import type { Placing, Ranking } from '../../protocol/progress.ts';
import type { RunContext } from '../context/run-context.ts';
import { UserError } from '../system/errors.ts';
import { clip } from '../system/text.ts';
import { patchOf } from '../worktrees/changes.ts';
import { readRecord } from '../worktrees/records.ts';
import type { Step } from './format.ts';
import instruction from './prompts/judge.md';
import { type Done, type Job, runAgent } from './work.ts';

/** All the candidates' diffs together. */
const ROOM = 300_000;

/** Only candidates that succeeded are shown to the judge, and its answer can name no other. */
export async function judge(job: Job, step: Step, items: readonly Done[]): Promise<Done> {
  const entrants = items.map((done, index) => ({ ...done, candidate: index + 1 })).filter((done) => !done.failure);
  if (entrants.length === 0) throw new UserError('There is no candidate to judge.');
  let verdict: Done = { result: '', output: { ranking: [], reason: 'No other candidate passed.' }, stamp: job.after };
  if (entrants.length > 1) {
    const cases = await Promise.all(
      entrants.map(async ({ candidate, result, worktreeOf, stamp }) => {
        const diff = await job.orchestration.once(`diff:${stamp}`, () =>
          diffOf(job.orchestration.context, worktreeOf, ROOM / entrants.length),
        );
        return `<candidate number="${candidate}">\n${[result, diff].join('\n\n').replaceAll('</candidate', '<\\/candidate')}\n</candidate>`;
      }),
    );
    const ranking = {
      type: 'array',
      minItems: 1,
      items: { type: 'integer', enum: entrants.map(({ candidate }) => candidate) },
    };
    const schema = {
      type: 'object',
      properties: { reason: { type: 'string' }, ranking },
      required: ['reason', 'ranking'],
    };
    verdict = await runAgent(job, step, [instruction.trim(), ...cases].join('\n\n'), {
      report: { kind: 'json', schema },
      effort: step.effort,
    });
    if (verdict.failure) return verdict;
  }
  const { ranking: numbers, reason } = verdict.output as { ranking: number[]; reason: string };
  const place = ({ candidate }: Placing): number =>
    numbers.includes(candidate) ? numbers.indexOf(candidate) : numbers.length;
  const ranking = entrants
    .map(({ candidate, runId, worktreeOf }) => ({ candidate, runId, worktreeOf }))
    .sort((a, b) => place(a) - place(b));
  const lines = [
    ...ranking.map(
      ({ candidate, worktreeOf, runId }, index) =>
        `${index + 1}. Candidate ${candidate} (${worktreeOf ?? runId ?? 'command'})`,
    ),
    ...items.flatMap(({ failure }, index) =>
      failure ? [`- Candidate ${index + 1} is out. ${failure.split('\n')[0]}`] : [],
    ),
  ];
  const output: Ranking = { ranking, reason };
  const result = `Candidate ${ranking[0]?.candidate} wins. ${reason}\n\n${lines.join('\n')}`;
  return { ...verdict, result, output, worktreeOf: ranking[0]?.worktreeOf };
}

async function diffOf({ workspace, host }: RunContext, ownerId: string | undefined, room: number): Promise<string> {
  if (ownerId === undefined) return '';
  const record = readRecord(workspace, ownerId);
  const patch = record && (await patchOf({ workspace, git: await host.git() }, record, { form: 'plain' })).toString();
  return patch ? clip(patch, Math.floor(room)) : 'It changed no files.';
}
