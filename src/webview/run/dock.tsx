// What stays in reach above the message box, however far the list has scrolled.
import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import type { RunSummary } from '../../protocol/summary.ts';
import type { RunTree } from '../../protocol/tree.ts';
import { Prompts } from '../prompts/prompts.tsx';
import { isUnfinished, Leftovers, LiveActions, ResumeActions } from './actions.tsx';
import { RunName } from './card.tsx';
import { Disclosure } from './disclosure.tsx';
import { StatusIcon } from './status.tsx';
import { events, liveRuns, prompts, runsById, run as shownRun } from './store.ts';
import { reasonOf, statusLabel } from './wording.ts';

export function Dock(): JSX.Element {
  const run = shownRun.value;
  const own = run?.foreign ? undefined : run;
  return (
    <div class="dock">
      <Prompts prompts={prompts.value.filter(({ runId }) => runsById.value.has(runId))} />
      {own?.status === 'paused' && <Pause run={own} />}
      {own && isUnfinished(own) && !isResumedByCards(own) && <ResumeActions run={own} />}
      {run && <Leftovers run={run} />}
      <Working />
    </div>
  );
}

/** After a message that only mentioned agents, each of them has its own Resume. */
function isResumedByCards({ children }: RunTree): boolean {
  const lastRequest = events.value.findLast(({ type }) => type === 'request')?.at ?? 0;
  return children.some((child) => child.direct && isUnfinished(child) && child.startedAt > lastRequest);
}

function Pause({ run }: { run: RunSummary }): JSX.Element {
  return (
    <section class="card" aria-label={statusLabel(run.status)}>
      <div class="card-head run-name">
        <StatusIcon status={run.status} />
        <strong>{statusLabel(run.status)}</strong>
      </div>
      <div>{reasonOf(run)}</div>
      <ResumeActions run={run} />
    </section>
  );
}

function Working(): JSX.Element | null {
  const agents = liveRuns.value.filter(({ id }) => id !== shownRun.value?.id);
  if (agents.length === 0) {
    if (shownRun.value?.status !== 'running') return null;
    return (
      <span class="note">
        <StatusIcon status="running" />
        <span>{l10n.t('Working…')}</span>
      </span>
    );
  }
  const summary = (
    <>
      <StatusIcon status={agents.some(({ status }) => status === 'waiting') ? 'waiting' : 'running'} />
      <span>{agents.length === 1 ? l10n.t('1 agent at work') : l10n.t('{0} agents at work', agents.length)}</span>
    </>
  );
  return (
    <Disclosure id="working" summary={summary}>
      {() => (
        <div class="working">
          {agents.map((agent) => (
            <div key={agent.id} class="card-head">
              <RunName run={agent} />
              <LiveActions run={agent} />
            </div>
          ))}
        </div>
      )}
    </Disclosure>
  );
}
