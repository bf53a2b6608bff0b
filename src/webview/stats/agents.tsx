import * as l10n from '@vscode/l10n';
import { Fragment, type JSX } from 'preact';
import { formatDuration } from '../../protocol/format.ts';
import { type AgentStats, formatShare, formatSum } from '../../protocol/stats.ts';
import { stored } from '../base/host.ts';
import { dateOf } from './days.tsx';

const MAX_VERSIONS = 5;

interface Column {
  readonly id: string;
  readonly title: string;
  readonly text: (agent: AgentStats) => string;
  /** What it sorts by, and the length of its bar. */
  readonly value: (agent: AgentStats) => number | null;
  /** A share's bar is drawn out of 1, and any other out of the column's largest value. */
  readonly isShare?: boolean;
  readonly look: string;
}

const COLUMNS: readonly Column[] = [
  {
    id: 'runs',
    title: l10n.t('Runs'),
    look: 'neutral',
    text: (each) => each.runs.toLocaleString(),
    value: (each) => each.runs,
  },
  {
    id: 'success',
    title: l10n.t('Success'),
    look: 'good',
    isShare: true,
    text: (each) => formatShare(each.successRate),
    value: (each) => each.successRate,
  },
  {
    id: 'time',
    title: l10n.t('Median time'),
    look: 'neutral',
    text: ({ medianMs }) => (medianMs === null ? '–' : formatDuration(medianMs)),
    value: (each) => each.medianMs,
  },
  {
    id: 'cost',
    title: l10n.t('Cost'),
    look: 'money',
    text: formatSum,
    value: (each) => each.knownCostUsd || each.costUsd,
  },
  {
    id: 'cache',
    title: l10n.t('Cached input'),
    look: 'neutral',
    isShare: true,
    text: (each) => formatShare(each.cacheShare),
    value: (each) => each.cacheShare,
  },
  {
    id: 'findings',
    title: l10n.t('Findings'),
    look: 'good',
    isShare: true,
    text: ({ findingsApplied: applied, findingsDismissed: dismissed }) =>
      applied + dismissed === 0 ? '–' : l10n.t('{0} applied, {1} dismissed', applied, dismissed),
    value: ({ findingsApplied: applied, findingsDismissed: dismissed }) =>
      applied + dismissed === 0 ? null : applied / (applied + dismissed),
  },
];

const order = stored('order', { by: 'cost', descending: true });

export function AgentTable({ agents }: { agents: readonly AgentStats[] }): JSX.Element {
  const { by, descending } = order.value;
  const valueOf = (agent: AgentStats): number => COLUMNS.find(({ id }) => id === by)?.value(agent) ?? -1;
  const sorted = agents.toSorted((a, b) => (valueOf(a) - valueOf(b)) * (descending ? -1 : 1));
  const wholes = COLUMNS.map(({ isShare, value }) =>
    isShare ? 1 : Math.max(...agents.map((agent) => value(agent) ?? 0)),
  );
  const cellsOf = (agent: AgentStats): JSX.Element[] =>
    COLUMNS.map((column, index) => <Cell agent={agent} column={column} whole={wholes[index] || 1} />);
  return (
    <div class="agents">
      <table>
        <thead>
          <tr>
            <th scope="col">{l10n.t('Agent')}</th>
            {COLUMNS.map(({ id, title }) => (
              <th scope="col" aria-sort={id === by ? (descending ? 'descending' : 'ascending') : undefined}>
                <button type="button" onClick={() => (order.value = { by: id, descending: id !== by || !descending })}>
                  {title}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {sorted.map((agent) => (
            <Fragment key={agent.agent}>
              <tr>
                <th scope="row" class="clipped" title={agent.agent}>
                  {agent.agent}
                </th>
                {cellsOf(agent)}
              </tr>
              {agent.versions.length > 1 &&
                agent.versions.slice(0, MAX_VERSIONS).map((version) => (
                  <tr class="version">
                    <th scope="row" class="clipped">
                      {version.version ? <code>{version.version}</code> : l10n.t('Earlier')}{' '}
                      {l10n.t('from {0}', dateOf(version.firstDay))}
                    </th>
                    {cellsOf({ ...agent, ...version, findingsApplied: 0, findingsDismissed: 0 })}
                  </tr>
                ))}
            </Fragment>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Cell({ agent, column, whole }: { agent: AgentStats; column: Column; whole: number }): JSX.Element {
  const value = column.value(agent);
  return (
    <td>
      {column.text(agent)}
      <div class={value === null ? 'meter empty' : 'meter'}>
        <i class={column.look} style={{ width: `${(100 * (value ?? 0)) / whole}%` }} />
      </div>
    </td>
  );
}
