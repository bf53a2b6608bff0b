import type { Command } from 'commander';
import { formatDuration, headline } from '../../protocol/format.ts';
import { type Figures, formatShare, formatSum, type Stats } from '../../protocol/stats.ts';
import { workspaceOf } from '../options.ts';
import { printJson, printText } from '../print.ts';
import { tell } from '../terminal.ts';

export function declare(program: Command): void {
  program
    .command('stats')
    .description("show each agent's runs, success rate, time, cost and findings")
    .option('--json', 'print them as JSON')
    .action(async (options: { json?: boolean }) => {
      const { listConversations } = await import('../../core/journal/index.ts');
      const { readResolutions } = await import('../../core/review/index.ts');
      const { statsOf } = await import('../../core/stats/stats.ts');
      const workspace = workspaceOf();
      const stats = statsOf(listConversations(workspace), readResolutions(workspace));
      if (options.json) printJson(stats);
      else if (stats.agents.length === 0) tell('No runs yet. Start one with: deputy run "…"');
      else printText(table(stats));
      if (stats.unreadable > 0)
        tell(`Unreadable conversations left out: ${stats.unreadable}. \`deputy runs\` lists them.`);
    });
}

function table({ agents, total }: Stats): string {
  const rows = [
    ['Agent', 'Runs', 'Success', 'Median time', 'Cost', 'Cached', 'Applied', 'Dismissed'],
    ...agents.map((each) => {
      const findings = [each.findingsApplied, each.findingsDismissed];
      return [
        headline(each.agent, 40),
        ...cells(each),
        ...findings.map((count) => (findings.some(Boolean) ? `${count}` : '–')),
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
