import { expect, test } from '../support/editor.ts';
import { EXAMPLE, makeProject } from '../support/project.ts';

test('the packaged extension activates, registers every command that it declares, and contributes nothing faulty', async ({
  launch,
}) => {
  const editor = await launch({ project: makeProject({}, { from: EXAMPLE, git: true }) });
  const missingCommands = () =>
    editor.host(async ({ vscode }) => {
      const deputy = vscode.extensions.getExtension('deputy.deputy-subagents');
      await deputy?.activate();
      const registered = await vscode.commands.getCommands();
      const declared: { command: string }[] = deputy?.packageJSON.contributes.commands;
      return declared.map(({ command }) => command).filter((command) => !registered.includes(command));
    });

  expect(await missingCommands()).toEqual([]);

  // VS Code reports a faulty contribution, such as a menu item for an undeclared command, only to its console.
  const logged: string[] = [];
  editor.page.on('console', (message) => logged.push(message.text()));
  await editor.reload();
  expect(await missingCommands()).toEqual([]);
  expect(logged.filter((line) => line.includes('[deputy.deputy-subagents]'))).toEqual([]);
});
