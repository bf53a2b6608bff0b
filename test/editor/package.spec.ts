import { expect, test } from '../support/editor.ts';
import { EXAMPLE, makeProject } from '../support/project.ts';

test('the packaged extension activates, registers every command that it declares, and survives a reload', async ({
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
  await editor.reload();
  expect(await missingCommands()).toEqual([]);
});
