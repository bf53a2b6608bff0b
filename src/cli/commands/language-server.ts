import { type Command, Option } from 'commander';

export function declare(program: Command): void {
  program
    .command('language-server')
    .description('check and complete agent files in another editor, over stdin and stdout')
    // Language clients add these two by themselves.
    .addOption(new Option('--stdio').hideHelp())
    .addOption(new Option('--clientProcessId <id>').hideHelp())
    .action(async () => {
      await import('../../language-server/main.ts');
    });
}
