import type { Command } from 'commander';
import { workspaceOf } from '../options.ts';
import { printJson, printText, runJson } from '../print.ts';
import { tell } from '../terminal.ts';

export function declare(program: Command): void {
  program
    .command('runs')
    .description("list this project's runs, newest first")
    .option('--json', 'print them as JSON')
    .action(async (options: { json?: boolean }) => {
      const { listConversations } = await import('../../core/journal/index.ts');
      const { treeLines } = await import('../transcript.ts');
      const runs = listConversations(workspaceOf());
      if (options.json) printJson(runs.map(runJson));
      else if (runs.length === 0) tell('No runs yet. Start one with: deputy run "…"');
      else printText(runs.flatMap((run) => treeLines(run)).join('\n'));
    });

  program
    .command('show')
    .description("print a run's transcript")
    .argument('<run-id>')
    .option('--json', 'print the run with all its events as JSON')
    .action(async (runId: string, options: { json?: boolean }) => {
      const { readEvents, readTree } = await import('../../core/journal/index.ts');
      const { transcriptText } = await import('../transcript.ts');
      const workspace = workspaceOf();
      const [run, events] = [readTree(workspace, runId), readEvents(workspace, runId)];
      if (options.json) printJson({ ...runJson(run), events });
      else printText(transcriptText(run, events));
    });
}
