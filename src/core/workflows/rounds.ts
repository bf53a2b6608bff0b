// One item of a step: its work, repeated while its check objects.
import { type Finding, findingsText, reaches } from '../../protocol/findings.ts';
import type { Report } from '../../protocol/launch.ts';
import { UserError } from '../system/errors.ts';
import { sha256 } from '../system/text.ts';
import type { Step, Until } from './format.ts';
import retry from './prompts/retry.md';
import { referencesIn } from './template.ts';
import { type Done, type Job, runAgent, runCommand } from './work.ts';

const VERDICT: Report = {
  kind: 'json',
  schema: {
    type: 'object',
    properties: {
      accepted: { type: 'boolean' },
      feedback: { type: 'string', description: 'What must change, if anything' },
    },
    required: ['accepted'],
  },
};

export async function doItem(job: Job, step: Step): Promise<Done> {
  const { until, output, effort, isolation } = step;
  if (step.run !== undefined) return runCommand(job, step, 'success');
  const report: Report | undefined =
    output === 'findings' ? { kind: output } : output && { kind: 'json', schema: output };
  if (!until) return runAgent(job, step, '', { report, effort, isolation });

  let done: Done = { result: '', worktreeOf: job.worktreeOf, stamp: job.after };
  let objection = until.first ? await objectionTo(job, until, done, 0) : '';
  if (objection === undefined) return { ...done, result: 'The check accepts the work as it is.' };
  for (let round = 1; ; round++) {
    const earlier = done.result && `The report of the last try:\n${done.result}`;
    const extra = objection && [retry.trim(), objection, earlier].filter(Boolean).join('\n\n');
    const title = until.rounds > 1 || round > 1 ? `${job.title}, round ${round}` : job.title;
    const again = { ...job, title, key: `${job.key}/${round}`, worktreeOf: done.worktreeOf, after: done.stamp };
    done = await runAgent(again, step, extra, { report, effort, isolation });
    if (done.failure && !done.isRejected) return done;
    objection = done.isRejected ? done.caveat : await objectionTo(job, until, done, round);
    if (objection === undefined) return done;
    if (round % until.rounds > 0) continue;

    if (!(await isResumedSince(job, `${again.key}/${sha256(done.stamp + objection).slice(0, 12)}`))) {
      return { ...done, failure: `Not accepted${round > 1 ? ` after ${round} rounds` : ''}. ${objection}` };
    }
    // A command costs nothing, and the user may have put right what it found.
    if (until.run !== undefined && !done.isRejected) {
      objection = await objectionTo(job, until, { ...done, stamp: `${done.stamp} again` }, round);
      if (objection === undefined) return done;
    }
  }
}

/** Whether the workflow has ended and been resumed since an item used up its rounds. A yes holds for every replay. */
async function isResumedSince({ orchestration, getsMoreRounds }: Job, key: string): Promise<boolean> {
  if (orchestration.recall(`more rounds:${key}`)) return true;
  const ends = await orchestration.once(`out of rounds:${key}`, async () => orchestration.ends);
  return getsMoreRounds && ends < orchestration.ends && orchestration.once(`more rounds:${key}`, async () => true);
}

/** Gives undefined when the check accepts. A check that gives no verdict is an error, and never an acceptance. */
async function objectionTo(job: Job, until: Until, done: Done, round: number): Promise<string | undefined> {
  const check: Job = {
    ...job,
    key: `${job.key}/${round}/check`,
    title: `${job.title}, check${round > 0 ? ` ${round}` : ''}`,
    values: { ...job.values, result: done.result },
    worktreeOf: done.worktreeOf,
    after: done.stamp,
  };
  if (until.run !== undefined) return (await runCommand(check, until, 'verdict')).failure;

  const { failOn, prompt = '' } = until;
  const extra = done.result && !referencesIn(prompt).includes('result') ? `Its author reports:\n${done.result}` : '';
  const verdict = await runAgent(check, until, extra, { report: failOn ? { kind: 'findings' } : VERDICT });
  if (verdict.failure && !verdict.isRejected) throw new UserError(`The check gave no verdict. ${verdict.failure}`);
  if (failOn) {
    const grave = (verdict.output as Finding[]).filter((finding) => reaches(finding.severity, failOn));
    return grave.length > 0 ? findingsText(grave) : verdict.caveat;
  }
  const { accepted, feedback } = verdict.output as { accepted: boolean; feedback?: string };
  return accepted ? verdict.caveat : feedback || 'It gave no reason.';
}
