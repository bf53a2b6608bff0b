import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import { formatCost } from '../../protocol/format.ts';
import { type DayStats, formatSum } from '../../protocol/stats.ts';

const DATE = new Intl.DateTimeFormat(document.documentElement.lang, {
  month: 'short',
  day: 'numeric',
  timeZone: 'UTC',
});
export const dateOf = (day: string): string => DATE.format(new Date(day));

export function DayCharts({ days }: { days: readonly DayStats[] }): JSX.Element {
  return (
    <div class="charts">
      <Chart
        title={l10n.t('Runs a day')}
        days={days}
        series={[
          { look: 'good', label: l10n.t('Completed'), of: (day) => day.completed },
          { look: 'bad', label: l10n.t('Failed'), of: (day) => day.failed },
          { look: 'neutral', label: l10n.t('Other'), of: (day) => day.runs - day.completed - day.failed },
        ]}
        format={String}
        describe={(day) => l10n.t('{0} runs, {1} completed, {2} failed', day.runs, day.completed, day.failed)}
      />
      <Chart
        title={days.some(({ costUsd }) => costUsd === null) ? l10n.t('Known cost a day') : l10n.t('Cost a day')}
        days={days}
        series={[{ look: 'money', of: (day) => day.knownCostUsd }]}
        format={formatCost}
        describe={formatSum}
      />
    </div>
  );
}

interface ChartProps {
  title: string;
  days: readonly DayStats[];
  series: readonly { look: string; label?: string; of: (day: DayStats) => number }[];
  format: (value: number) => string;
  describe: (day: DayStats) => string;
}

function Chart({ title, days, series, format, describe }: ChartProps): JSX.Element {
  const most = Math.max(...days.map((day) => series.reduce((sum, { of }) => sum + of(day), 0)));
  const textOf = (day: DayStats): string => `${dateOf(day.day)}: ${describe(day)}`;
  const spoken = [title, ...days.filter(({ runs }) => runs > 0).map(textOf)].join('. ');
  return (
    <figure>
      <figcaption>
        <strong>{title}</strong>
        {series.map(
          ({ look, label }) =>
            label && (
              <span class="key">
                <i class={look} /> {label}
              </span>
            ),
        )}
      </figcaption>
      <div class="axis">{most > 0 ? format(most) : '–'}</div>
      <div class="columns" role="img" aria-label={spoken}>
        {days.map((day) => (
          <div title={textOf(day)}>
            {series.map(
              ({ look, of }) => of(day) > 0 && <i class={look} style={{ height: `${(100 * of(day)) / most}%` }} />,
            )}
          </div>
        ))}
      </div>
      <div class="axis">
        {days
          .filter((_day, index) => index === 0 || index === days.length - 1)
          .map((day) => (
            <span>{dateOf(day.day)}</span>
          ))}
      </div>
    </figure>
  );
}
