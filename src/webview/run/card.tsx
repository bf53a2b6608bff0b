import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import { headline } from '../../protocol/format.ts';
import { isLive, type RunSummary } from '../../protocol/summary.ts';
import type { RunTree } from '../../protocol/tree.ts';
import { Facts, Icon, IconButton } from '../base/controls.tsx';
import { isUnfinished, Leftovers, LiveActions, ResumeActions } from './actions.tsx';
import { sandboxMark, WhatItDid } from './facts.tsx';
import { Elapsed, StatusIcon } from './status.tsx';
import { act, control, orchestrated, shortPath, run as shownRun } from './store.ts';
import { modelLabel, reasonOf, spendFacts, statusLabel, titleOf } from './wording.ts';

/** A subagent at a glance, with its own subagents inside. */
export function Card({ run }: { run: RunTree }): JSX.Element {
  const news = newsOf(run);
  // A paused parent resumes its children with it, so one set of buttons is enough.
  const isPausedAlone = run.status === 'paused' && !run.foreign && shownRun.value?.status !== 'paused';
  // A workflow's runs are retried in its graph.
  const isResumable = isUnfinished(run) && !orchestrated.value;
  return (
    <article class={`card ${run.color ?? ''}`} aria-label={`${run.agent}: ${run.title}`} data-status={run.status}>
      <div class="card-head">
        <RunName run={run} />
        <LiveActions run={run} />
        {isResumable && !run.direct && (
          <IconButton
            icon="debug-continue"
            label={l10n.t('Resume {0}', run.agent)}
            onClick={() => control({ type: 'resume', runId: run.id })}
          />
        )}
      </div>
      {news && <div class={isLive(run.status) ? 'card-news clipped' : 'card-news'}>{news}</div>}
      {run.caveat && (
        <div class="note warning">
          <Icon name="warning" />
          <span>{run.caveat}</span>
        </div>
      )}
      <Facts
        items={[
          run.background && run.status === 'running' ? l10n.t('Running in background') : statusLabel(run.status),
          modelLabel(run.model),
          sandboxMark(run),
          <Elapsed run={run} />,
          ...spendFacts(run.total),
        ]}
      />
      <WhatItDid run={run} />
      {(isPausedAlone || (isResumable && run.direct)) && <ResumeActions run={run} />}
      <Leftovers run={run} />
      {run.children.map((child) => (
        <Card key={child.id} run={child} />
      ))}
    </article>
  );
}

/** A run's status, agent and title, as a button that opens its transcript. */
export function RunName({ run }: { run: RunSummary }): JSX.Element {
  return (
    <button
      type="button"
      class="run-name"
      title={l10n.t('Open the transcript: {0}', run.title)}
      onClick={() => act(run.kind === 'workflow' ? 'openWorkflowRun' : 'openTranscript', run)}
    >
      <StatusIcon status={run.status} />
      <strong>{run.agent}</strong> <span class="clipped">{titleOf(run)}</span>
    </button>
  );
}

function newsOf(run: RunSummary): string | undefined {
  if (run.status === 'queued') return l10n.t('Starts when another agent has finished');
  if (isLive(run.status))
    return run.activity?.replace(/(?<= ).+/, shortPath) ?? (run.status === 'running' ? l10n.t('Thinking…') : undefined);
  // The notice of a paused conversation gives the reason once.
  if (run.status === 'paused' && shownRun.value?.status === 'paused') return undefined;
  if (run.status !== 'completed') return reasonOf(run);
  // The result of a mention follows its card in full.
  if (run.direct) return undefined;
  if (run.output !== undefined) return undefined;
  if (!run.findings) return headline(run.result.replace(/^#+ |\*\*|`/gm, ''), 140);
  return run.findings.length === 1 ? l10n.t('1 finding') : l10n.t('{0} findings', run.findings.length);
}
