import type { CompletionList } from 'vscode';
import { byTurn, taskText } from '../stand-in/server.ts';
import { expect, test } from '../support/editor.ts';
import { installPlugin } from '../support/plugin.ts';
import { makeProject } from '../support/project.ts';
import { button, messageBox, openChat, say } from './pages.ts';

test('a command is found in the tree, completed and hinted in the chat, and asks before its ! line', async ({
  launch,
  standIn,
}) => {
  const project = makeProject({
    '.claude/commands/ship.md':
      '---\ndescription: Ships a release\nargument-hint: [version] [channel]\n---\n!`touch made` Ship $0.',
    '.claude/commands/faulty.md': '---\ncontext: frok\n---\nNever.',
    '.claude/skills/pdf/SKILL.md': '---\ndescription: Reads PDF files\n---\nRead.',
    '.claude/settings.json': { outputStyle: 'Terse' },
  });
  installPlugin(project, 'kit', { 'commands/shape.md': '---\ndescription: Shapes a feature\n---\nShape.' });
  const api = await standIn(byTurn('Shipped.'));
  const editor = await launch({ project, api });
  const chat = await openChat(editor);
  const box = messageBox(chat);
  await editor.command('deputy.agents.focus');
  const others = editor.page.locator('.sidebar .pane-header.expanded').filter({ hasNotText: 'Agents' });
  for (let left = await others.count(); left > 0; left--) await others.first().locator('.title').click();
  await expect(editor.row('/faulty')).toContainText('Broken. Line 2');
  await expect(editor.row('outputStyle')).toBeVisible();
  project.write('.claude/commands/later.md', 'Later.');
  await expect(editor.row('/later')).toBeVisible();

  await box.pressSequentially('/sh');
  await expect(chat.getByRole('option')).toContainText(['/ship', '/kit:shape']);
  await editor.screenshot('commands-completion');
  await say(chat, '/shpi 2.0');
  await expect(chat.getByRole('alert')).toContainText('Did you mean /ship?');
  await expect(box).toHaveValue('/shpi 2.0');

  await box.fill('');
  await editor.contextMenu(editor.row(/^\/ship/), 'Run in Chat');
  await expect(box).toHaveValue('/ship ');
  await expect(chat.locator('.command-hint')).toHaveText('/ship [version] [channel]');
  await editor.open('.claude/commands/faulty.md');
  await expect(editor.page.locator('.squiggly-error')).toBeVisible();
  await editor.theme('light');
  await editor.screenshot('commands-hint');

  await say(chat, '/ship 2.0');
  await expect(button(chat, 'Allow Once')).toBeVisible();
  await editor.screenshot('commands-request');
  await button(chat, 'Allow Once').click();
  await expect(chat.locator('.row-text')).toHaveText('Shipped.');
  expect(taskText(api.requests[0])).toContain('Ship 2.0.');
  await editor.screenshot('commands-done');

  await test.step("no key of an agent is suggested twice beside VS Code's own", async () => {
    project.write(
      '.claude/agents/top.md',
      '---\nname: top\ndescription: Tidies the imports of a file.\n\n---\nTidy.\n',
    );
    await editor.open('.claude/agents/top.md');
    await expect(editor.page.locator('.codelens-decoration').filter({ hasText: 'Explain' })).toBeVisible();
    await editor.host(({ vscode }) => {
      vscode.window.activeTextEditor!.selection = new vscode.Selection(3, 0, 3, 0);
    });
    const keys = await editor.host(async ({ vscode }) => {
      const { document, selection } = vscode.window.activeTextEditor!;
      const command = 'vscode.executeCompletionItemProvider';
      const { items } = await vscode.commands.executeCommand<CompletionList>(command, document.uri, selection.active);
      return items.map(({ label }) => (typeof label === 'string' ? label : label.label));
    });
    expect(keys).toEqual(expect.arrayContaining(['model', 'maxTurns']));
    expect(keys).toEqual([...new Set(keys)]);
  });
});
