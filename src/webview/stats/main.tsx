import '../base/base.css';
import './stats.css';
import { signal } from '@preact/signals';
import * as l10n from '@vscode/l10n';
import { type JSX, render } from 'preact';
import { formatShare, formatSum, type Stats, type StatsMessage } from '../../protocol/stats.ts';
import { tell } from '../base/host.ts';
import { AgentTable } from './agents.tsx';
import { DayCharts } from './days.tsx';

const latest = signal<StatsMessage>();

function Page(): JSX.Element | undefined {
  const message = latest.value;
  if (!message) return undefined;
  return (
    <div class="stats" tabIndex={0}>
      <h1>{l10n.t('Agent Statistics')}</h1>
      {'stats' in message ? <Report stats={message.stats} /> : <p role="alert">{message.problem}</p>}
    </div>
  );
}

function Report({ stats: { total, agents, days, unreadable } }: { stats: Stats }): JSX.Element {
  const leftOut = unreadable > 0 && <p class="muted">{l10n.t('Unreadable conversations left out: {0}', unreadable)}</p>;
  if (agents.length === 0) {
    return (
      <>
        <p class="muted">
          {l10n.t('No runs yet. Once agents have worked in this project, this shows which earn their keep.')}
        </p>
        {leftOut}
      </>
    );
  }
  const totals = [
    [l10n.t('Runs'), total.runs.toLocaleString()],
    [l10n.t('Success'), formatShare(total.successRate)],
    [l10n.t('Cost'), formatSum(total)],
    [l10n.t('Cached input'), formatShare(total.cacheShare)],
  ];
  return (
    <>
      <dl class="totals">
        {totals.map(([term, value]) => (
          <div>
            <dt>{term}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <DayCharts days={days} />
      <AgentTable agents={agents} />
      <p class="muted">
        {l10n.t(
          "All stored runs of this project. Success and time leave out runs that were stopped or have not ended. An agent's cost leaves out its subagents'.",
        )}{' '}
        {total.costUsd === null && l10n.t('Some runs used a model with no known price, so ≥ marks a lower bound.')}
      </p>
      {leftOut}
    </>
  );
}

window.addEventListener('message', ({ data }: MessageEvent<StatsMessage>) => {
  if (data.type === 'stats') latest.value = data;
});
render(<Page />, document.getElementById('page') ?? document.body);
tell({ type: 'ready' });
