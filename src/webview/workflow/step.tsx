import { useSignal } from '@preact/signals';
import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import { formatCost, headline } from '../../protocol/format.ts';
import { type Failure, needsRetry, type StepProgress, type StepRun } from '../../protocol/progress.ts';
import { isLive } from '../../protocol/summary.ts';
import { Facts, Icon, IconButton, Link } from '../base/controls.tsx';
import { Disclosure, Verbatim } from '../run/disclosure.tsx';
import { Elapsed, StatusIcon } from '../run/status.tsx';
import { act, control, run as workflow } from '../run/store.ts';
import { modelLabel, statusLabel } from '../run/wording.ts';
import { RankingList } from './ranking.tsx';
import { progressLabel, shortTitle } from './wording.ts';

const FIRST_RUNS = 8;

export function Step({ step }: { step: StepProgress }): JSX.Element {
  const { id, status, runs, needs, failures = [] } = step;
  const showsAll = useSignal(false);
  const lastRuns = new Map(runs.map((run) => [run.item, run]));
  const failureOf = (run: StepRun): Failure | undefined => failures.find(({ item }) => lastRuns.get(item) === run);
  const runless = failures.filter(({ item }) => !lastRuns.has(item));
  // A single successful run needs no row of its own, since the step shows the same.
  const lone = runs.length === 1 && status === 'completed' ? runs[0] : undefined;
  // Of many runs, those that need the user or are at work come into view first.
  const urgency = (run: StepRun): number =>
    needsRetry(run) || failureOf(run) || run.status === 'waiting' ? 2 : Number(run.status === 'running');
  const first = new Set(runs.toSorted((a, b) => urgency(b) - urgency(a)).slice(0, FIRST_RUNS));
  const done = runs.filter((run) => run.status === 'completed').length;
  return (
    <article class="step" data-status={status} aria-label={id}>
      <div class="card-head">
        <h2>
          <button
            type="button"
            class="run-name"
            title={l10n.t('Open the transcript')}
            onClick={() => openTranscript(runs)}
          >
            {status === 'pending' || status === 'skipped' ? (
              <Icon name={status === 'pending' ? 'circle-large-outline' : 'debug-step-over'} />
            ) : (
              <StatusIcon status={status} />
            )}
            <strong>{id}</strong> <span class="clipped muted">{step.label}</span>
          </button>
        </h2>
        {runs.length > 0 && <span class="amount">{formatCost(step.costUsd)}</span>}
      </div>
      <Facts
        items={[
          step.isEmpty ? l10n.t('Nothing to do') : progressLabel(status),
          lone && modelLabel(lone.model),
          lone && <Elapsed run={lone} />,
          runs.length > 1 && done < runs.length && l10n.t('{0} of {1} done', done, runs.length),
          needs.length > 0 && l10n.t('after {0}', needs.join(', ')),
        ]}
      />
      {runs.length > 0 && !lone && (
        <ul>
          {(showsAll.value ? runs : runs.filter((run) => first.has(run))).map((run) => (
            <li key={run.id}>
              <RunRow run={run} failed={failureOf(run) !== undefined} />
              <Reason
                id={run.id}
                text={
                  failureOf(run)?.reason ?? (needsRetry(run) && run.status !== 'cancelled' ? run.reason : undefined)
                }
              />
            </li>
          ))}
        </ul>
      )}
      {runless.slice(0, showsAll.value ? undefined : FIRST_RUNS).map(({ item, label, reason }) => (
        <Reason key={item} id={`${id}/${item}`} text={label ? `${label}: ${reason}` : reason} />
      ))}
      {Math.max(runs.length, runless.length) > FIRST_RUNS && (
        <Link onClick={() => (showsAll.value = !showsAll.value)}>
          {showsAll.value ? l10n.t('Show fewer') : l10n.t('Show all {0}', Math.max(runs.length, runless.length))}
        </Link>
      )}
      {step.ranking && <RankingList ranking={step.ranking} />}
    </article>
  );
}

/** Commands and the overview of several runs are in the workflow's own transcript. */
function openTranscript(runs: readonly StepRun[]): void {
  const run = runs.length === 1 ? runs[0] : workflow.value;
  if (run) act('openTranscript', run);
}

function RunRow({ run, failed }: { run: StepRun; failed: boolean }): JSX.Element {
  const rejected = failed && run.status === 'completed';
  const title = shortTitle(run);
  const status = rejected ? l10n.t('Not accepted') : run.superseded ? l10n.t('Replaced') : statusLabel(run.status);
  const note =
    run.status === 'running' ? run.activity : failed || status === statusLabel('completed') ? undefined : status;
  return (
    <div class="card-head">
      <button
        type="button"
        class="run-name"
        title={`${l10n.t('Open the transcript: {0}', run.title)}\n${run.agent} · ${modelLabel(run.model)} · ${status}`}
        onClick={() => act('openTranscript', run)}
      >
        {run.superseded ? <Icon name="history" /> : <StatusIcon status={rejected ? 'failed' : run.status} />}
        <span class="clipped">
          {title || modelLabel(run.model)} <span class="muted">{note}</span>
        </span>
      </button>
      {isLive(run.status) && (
        <IconButton
          icon="stop-circle"
          label={l10n.t('Stop {0}', run.title)}
          onClick={() => control({ type: 'stop', runId: run.id })}
        />
      )}
      {needsRetry(run) && workflow.value?.status !== 'cancelled' && (
        <IconButton
          icon="debug-restart"
          label={l10n.t('Retry {0}', run.title)}
          onClick={() => act('retryWorkflowItem', run)}
        />
      )}
      <span class="amount">
        <Elapsed run={run} />
      </span>
      <span class="amount cost">{formatCost(run.total.costUsd)}</span>
    </div>
  );
}

function Reason({ id, text }: { id: string; text: string | undefined }): JSX.Element | undefined {
  if (!text) return undefined;
  return (
    <Disclosure
      id={id}
      summary={<span class="clipped">{headline(text.replaceAll('`', '').replace(/:\s*\n/, ': '), 160)}</span>}
    >
      {() => <Verbatim text={text} />}
    </Disclosure>
  );
}
