// The two kinds of work that steps and their checks are made of: an agent's run and a command.
import type { Launch } from '../../protocol/launch.ts';
import { textOf } from '../../protocol/wire.ts';
import type { Orchestration } from '../runs/conversation/orchestration.ts';
import { UserError } from '../system/errors.ts';
import { sha256 } from '../system/text.ts';
import type { Step, Until } from './format.ts';
import { fill, fillCommand, type Values } from './template.ts';

const COMMAND_SECONDS = 600;

export interface Done {
  readonly result: string;
  readonly output?: unknown;
  /** Why it does not count as done. */
  readonly failure?: string;
  /** What a hook had against it. */
  readonly caveat?: string;
  /** It failed only because a hook rejected it. */
  readonly isRejected?: boolean;
  /** It failed because its work or check could not be carried out, so nothing is known of its quality. */
  readonly isUndecided?: boolean;
  readonly runId?: string;
  readonly worktreeOf?: string;
  /** Changes whenever the work was done anew, so that what depends on it is done anew too. */
  readonly stamp: string;
}

export interface Job {
  readonly orchestration: Orchestration;
  /** Begins with the step's id and a slash. */
  readonly key: string;
  readonly title: string;
  /** The folders that begin every item's path. Titles leave them out, so that rows differ where they can be read. */
  readonly sharedFolders: string;
  /** Whether a resume gives it more rounds. A candidate that has lost to others gets none. */
  readonly getsMoreRounds: boolean;
  readonly values: Values;
  readonly worktreeOf?: string;
  /** The stamps of the work that this builds on. */
  readonly after: string;
}

export function agentOf(work: Step | Until, values: Values): Pick<Launch, 'agent' | 'model'> {
  return { agent: fill(work.agent ?? '', values), model: work.model && fill(work.model, values) };
}

export async function runAgent(job: Job, work: Step | Until, extra: string, more: Partial<Launch>): Promise<Done> {
  const task = [fill(work.prompt ?? '', job.values), extra].filter(Boolean).join('\n\n');
  const launch: Launch = { ...agentOf(work, job.values), task, title: job.title, worktreeOf: job.worktreeOf, ...more };
  const key = `${job.key}/${sha256(JSON.stringify([launch, job.after])).slice(0, 12)}`;
  const title = job.sharedFolders ? job.title.replace(`: ${job.sharedFolders}`, ': …/') : job.title;
  const summary = await job.orchestration.launch(key, { ...launch, title }, { retry: true });
  const { id, status, result, caveat, worktreeOf } = summary;
  const output = summary.findings ?? summary.output;
  const unreported =
    launch.report && output === undefined
      ? `${summary.agent} did not hand in its result in the declared form.`
      : undefined;
  const failure =
    status === 'completed'
      ? unreported
      : `${summary.agent} ${status === 'partial' ? 'did not finish' : status}: ${summary.reason}`;
  const isRejected = summary.cause === 'rejected' || undefined;
  return { result, output, failure, caveat, isRejected, runId: id, worktreeOf, stamp: `${id}.${summary.ends}` };
}

/** A refused command is an error, not a verdict. Nothing is stored, so a resume asks again. */
export async function runCommand(job: Job, work: Step | Until, keep: 'success' | 'verdict'): Promise<Done> {
  const { orchestration, worktreeOf } = job;
  const command = fillCommand(work.run ?? '', job.values);
  const stamp = sha256(JSON.stringify([command, job.after])).slice(0, 12);
  return orchestration.once(`${job.key}/${stamp}`, async (): Promise<Done> => {
    const { content, details, isError } = await orchestration.shell(command, {
      worktreeOf,
      timeoutMs: (work.timeout ?? COMMAND_SECONDS) * 1000,
    });
    const result = textOf(content);
    if (details?.kind !== 'shell') throw new UserError(`\`${command}\` was not run. ${result}`);
    const failure = isError ? `\`${command}\` failed:\n${result}` : undefined;
    if (failure && (keep === 'success' || details.exitCode === 127)) throw new UserError(failure);
    return { result, failure, worktreeOf, stamp };
  });
}
