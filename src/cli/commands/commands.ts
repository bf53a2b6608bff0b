import type { Command } from 'commander';
import type { CommandEntry } from '../../core/commands/index.ts';
import { shownPath } from '../../core/system/paths.ts';
import { headline } from '../../protocol/format.ts';
import { configOf, type ProjectOptions } from '../options.ts';
import { printJson, printText } from '../print.ts';
import { tell } from '../terminal.ts';

const SOURCES: readonly CommandEntry['source'][] = ['managed', 'project', 'user', 'plugin', 'mcp', 'built-in'];

export function declare(program: Command): void {
  program
    .command('commands')
    .description('list the commands, skills and workflows that /name starts')
    .option('--no-project-config', "ignore the project's settings, commands and skills")
    .option('--json', 'print them as JSON')
    .action(async (options: ProjectOptions & { json?: boolean }) => {
      const { listCommands } = await import('../../core/commands/index.ts');
      const config = await configOf(options);
      const entries = listCommands(config);
      for (const text of config.missingPlugins) tell(text);
      if (options.json) printJson(entries.map((entry) => ({ ...entry, file: entry.file ?? null })));
      else printText(listing(config.workspace.root, entries));
    });
}

function listing(root: string, entries: readonly CommandEntry[]): string {
  const width = Math.min(40, Math.max(...entries.map(({ name }) => name.length)));
  const line = ({ name, description, file, status, reason }: CommandEntry): string => {
    const detail = reason ? `${file ? `${shownPath(root, file)}: ` : ''}${reason}` : headline(description, 70);
    return `  /${name.padEnd(width)}  ${status.padEnd(10)}  ${detail}`;
  };
  return SOURCES.flatMap((source) => {
    const own = entries.filter((entry) => entry.source === source);
    return own.length > 0 ? [source, ...own.map(line)].join('\n') : [];
  }).join('\n\n');
}
