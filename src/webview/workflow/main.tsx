import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import { formatCost } from '../../protocol/format.ts';
import { lastSteps, progressOf, type StepProgress } from '../../protocol/progress.ts';
import { isLive } from '../../protocol/summary.ts';
import type { RunTree } from '../../protocol/tree.ts';
import { Button, Facts, Icon, IconButton } from '../base/controls.tsx';
import { Prompts } from '../prompts/prompts.tsx';
import { ResumeActions } from '../run/actions.tsx';
import { mount } from '../run/mount.tsx';
import { Elapsed, StatusIcon } from '../run/status.tsx';
import { act, control, events, liveRuns, prompts, runsById, shown, run as shownRun } from '../run/store.ts';
import { spendFacts } from '../run/wording.ts';
import { Graph } from './graph.tsx';
import { ResultText } from './result.tsx';
import { progressLabel } from './wording.ts';
import './workflow.css';

function Workflow(): JSX.Element | undefined {
  const run = shownRun.value;
  if (!run) return shown.value?.problem ? <p role="alert">{shown.value.problem}</p> : undefined;
  const steps = progressOf(run, events.value);
  return (
    <>
      <Header run={run} steps={steps} />
      <div class="scroller">
        <Graph steps={steps} />
        <Result run={run} steps={steps} />
      </div>
      <div class="dock">
        <Prompts prompts={prompts.value.filter((prompt) => runsById.value.has(prompt.runId))} />
      </div>
    </>
  );
}

interface Props {
  run: RunTree;
  steps: readonly StepProgress[];
}

function Header({ run, steps }: Props): JSX.Element {
  const isBusy = liveRuns.value.length > 0;
  const done = steps.filter(({ status }) => status === 'completed').length;
  // The steps give the reasons for their own failures.
  const isExplained =
    run.status !== 'paused' &&
    run.status !== 'cancelled' &&
    steps.some(({ status }) => status === 'failed' || status === 'partial');
  return (
    <header class="workflow-head">
      <div class="buttons">
        <h1 class="run-name" title={run.title}>
          <StatusIcon status={run.status} />
          <span class="clipped">{run.title}</span>
        </h1>
        {isBusy && <Button onClick={() => control({ type: 'stop', runId: run.id })}>{l10n.t('Stop')}</Button>}
        {!isBusy && run.status !== 'completed' && <ResumeActions run={run} />}
        <IconButton
          icon="comment-discussion"
          label={l10n.t('Open the transcript')}
          onClick={() => act('openTranscript', run)}
        />
      </div>
      <Facts
        items={[
          progressLabel(run.status),
          l10n.t('{0} of {1} steps', done, steps.length),
          <Elapsed run={run} />,
          ...spendFacts(run.total),
          isLive(run.status) && run.budgetUsd && l10n.t('budget {0}', formatCost(run.budgetUsd)),
        ]}
      />
      {run.reason && !isExplained && <p>{run.reason}</p>}
    </header>
  );
}

/** A workflow that ends in a ranking shows it in the step itself. */
function Result({ run, steps }: Props): JSX.Element | undefined {
  const last = lastSteps(steps);
  const text = last.every(({ ranking }) => ranking) ? '' : run.result;
  const edited = run.children.some(({ edits, worktreeOf }) => edits > 0 && !worktreeOf);
  const isolated =
    run.children.some(({ worktree }) => worktree?.changedFiles?.length) && !steps.some(({ ranking }) => ranking);
  const hasChanges = edited || isolated;
  if (isLive(run.status) || !(text || run.caveat || hasChanges)) return undefined;
  return (
    <section class="result stack">
      <div class="buttons">
        <h2 class="lead">{l10n.t('Result')}</h2>
        {hasChanges && <Button onClick={() => act('reviewChanges', run)}>{l10n.t('Review Changes')}</Button>}
      </div>
      {run.caveat && (
        <div class="note warning">
          <Icon name="warning" />
          <span>{run.caveat}</span>
        </div>
      )}
      <ResultText text={text} steps={steps} />
    </section>
  );
}

mount(<Workflow />);
