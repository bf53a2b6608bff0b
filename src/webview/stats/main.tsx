import '../base/base.css';
import './stats.css';
import { signal } from '@preact/signals';
import * as l10n from '@vscode/l10n';
import { type JSX, render } from 'preact';
import { formatShare, formatSum, PERIODS, type Stats, type StatsMessage } from '../../protocol/stats.ts';
import { stored, tell } from '../base/host.ts';
import { AgentTable } from './agents.tsx';
import { DayCharts } from './days.tsx';

const latest = signal<StatsMessage>();
const period = stored('period', 0);
const PERIOD_NAMES = [l10n.t('All time'), l10n.t('Last 30 days'), l10n.t('Last 7 days'), l10n.t('Today')];

function Page(): JSX.Element | undefined {
  const message = latest.value;
  if (!message) return undefined;
  const stats = 'stats' in message && message.stats[PERIODS.findIndex((days) => days === period.value)];
  return (
    <div class="stats" tabIndex={0}>
      <header>
        <h1>{l10n.t('Agent Statistics')}</h1>
        <select
          aria-label={l10n.t('Period')}
          value={period.value}
          onChange={({ currentTarget }) => (period.value = Number(currentTarget.value))}
        >
          {PERIODS.map((days, index) => (
            <option value={days}>{PERIOD_NAMES[index]}</option>
          ))}
        </select>
      </header>
      {stats && <Report stats={stats} />}
      {'problem' in message && <p role="alert">{message.problem}</p>}
    </div>
  );
}

function Report({ stats: { total, agents, days, unreadable } }: { stats: Stats }): JSX.Element {
  const leftOut = unreadable > 0 && <p class="muted">{l10n.t('Unreadable conversations left out: {0}', unreadable)}</p>;
  if (agents.length === 0) {
    return (
      <>
        <p class="muted">
          {period.value > 0
            ? l10n.t('No runs in this period.')
            : l10n.t('No runs yet. Once agents have worked in this project, this shows which earn their keep.')}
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
      {days.length > 1 && <DayCharts days={days} />}
      <AgentTable agents={agents} />
      <p class="muted">
        {l10n.t(
          "Success and time leave out runs that were stopped or have not ended. An agent's cost leaves out its subagents'. Findings are counted over all time.",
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
