import { type Command, InvalidArgumentError } from 'commander';
import { formatDuration, headline } from '../../protocol/format.ts';
import { type Figures, formatShare, formatSum, type Stats } from '../../protocol/stats.ts';
import { workspaceOf } from '../options.ts';
import { printJson, printText } from '../print.ts';
import { tell } from '../terminal.ts';

export function declare(program: Command): void {
  program
    .command('stats')
    .description("show each agent's runs, success rate, time, cost and findings")
    .option('--since <when>', 'only runs since a date, such as 2027-01-31, or of the last days, such as 7d', period)
    .option('--json', 'print them as JSON')
    .action(async (options: { json?: boolean; since?: number }) => {
      const { listConversations } = await import('../../core/journal/index.ts');
      const { readResolutions } = await import('../../core/review/index.ts');
      const { statsOf } = await import('../../core/stats/stats.ts');
      const workspace = workspaceOf();
      const stats = statsOf(listConversations(workspace), readResolutions(workspace), new Date(), options.since);
      if (options.json) printJson(stats);
      else if (stats.agents.length === 0)
        tell(options.since ? 'No runs in that period.' : 'No runs yet. Start one with: deputy run "…"');
      else printText(table(stats));
      if (stats.unreadable > 0)
        tell(`Unreadable conversations left out: ${stats.unreadable}. \`deputy runs\` lists them.`);
    });
}

/** The number of days up to and including today. */
function period(value: string): number {
  const now = new Date();
  const isDate = /^\d{4}-\d\d-\d\d$/.test(value) && new Date(value).toJSON()?.startsWith(value);
  const days = isDate
    ? (Date.UTC(now.getFullYear(), now.getMonth(), now.getDate()) - Date.parse(value)) / 86_400_000 + 1
    : Number(/^(\d{1,5})d$/.exec(value)?.[1]);
  if (days >= 1) return days;
  throw new InvalidArgumentError('Give a date up to today as YYYY-MM-DD, or a number of days such as 7d.');
}

function table({ agents, total }: Stats): string {
  const rows = [
    ['Agent', 'Runs', 'Success', 'Median time', 'Cost', 'Cached', 'Applied', 'Dismissed'],
    ...agents.flatMap((each) => {
      const findings = [each.findingsApplied, each.findingsDismissed];
      const row = [
        headline(each.agent, 40),
        ...cells(each),
        ...findings.map((count) => (findings.some(Boolean) ? `${count}` : '–')),
      ];
      const versions = each.versions.length > 1 ? each.versions : [];
      return [
        row,
        ...versions.map((version) => [`  ${version.version ?? 'earlier'} from ${version.firstDay}`, ...cells(version)]),
      ];
    }),
    ['Total', ...cells(total)],
  ];
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const pad = (cell: string, column: number): string =>
    column === 0 ? cell.padEnd(width(0)) : cell.padStart(width(column));
  return rows.map((row) => row.map(pad).join('  ')).join('\n');
}

function cells(figures: Figures): string[] {
  const { runs, successRate, medianMs, cacheShare } = figures;
  const time = medianMs === null ? '–' : formatDuration(medianMs);
  return [`${runs}`, formatShare(successRate), time, formatSum(figures), formatShare(cacheShare)];
}
