import { byTurn, call, delegate, type Reply } from '../stand-in/server.ts';
import { expect, test } from '../support/editor.ts';
import { agentFile } from '../support/project.ts';
import { example } from './example.ts';
import { button, byTask, inspect, newChat, openChat, say } from './pages.ts';

const FIX = { file_path: 'src/cart.js', old_string: 'item.price;', new_string: 'item.price * item.quantity;' };
const bash = (command: string): Reply => call('Bash', { command });
const touch = (file: string): Reply => bash(`touch ${file}`);

test('a request shows who asks, what each choice covers, and all that would run', async ({ launch, standIn }) => {
  const project = example({ '.claude/agents/daring.md': agentFile('daring', { permissionMode: 'bypassPermissions' }) });
  const lines = Array.from({ length: 40 }, (_, n) => `Paragraph ${n}.`).join('\n\n');
  const api = await standIn(
    byTask({
      'Fix it': byTurn(call('Edit', FIX), 'Fixed.'),
      Delegate: byTurn(delegate('general-purpose', 'Run the build'), 'Built.'),
      'Run the build': byTurn(bash('npm run build'), 'Ran.'),
      Long: byTurn(bash(`touch long${'\n'.repeat(80)}touch hidden`), 'Ran.'),
      Many: byTurn(...[1, 2, 3, 4].map((n) => ({ text: lines, ...touch(`many${n}`) })), `${lines}\n\nThe answer.`),
      Dare: byTurn(touch('dared'), 'Dared.'),
      Unasked: byTurn(touch('unasked'), 'Went ahead.'),
    }),
  );
  const editor = await launch({ project, api });
  const chat = await openChat(editor);
  const prompt = chat.locator('.prompt');
  const start = async (text: string): Promise<void> => {
    await newChat(editor, chat);
    await say(chat, text);
  };

  await test.step('an edit opens in the diff editor, and is allowed there', async () => {
    await start('Fix it');
    await expect(prompt).toContainText('Edits to any file in the workspace');
    await expect(button(prompt, 'Always')).toBeInViewport({ ratio: 1 });
    await prompt.getByRole('link', { name: 'Open Diff' }).click();
    const diff = editor.page.locator('.monaco-diff-editor');
    await expect(diff).toContainText('item.quantity');
    expect(project.read('src/cart.js')).not.toContain(FIX.new_string);
    await editor.screenshot('request-diff');
    await editor.page.getByRole('button', { name: 'Allow This Edit' }).click();
    await expect(diff).toHaveCount(0);
    await expect.poll(() => project.read('src/cart.js')).toContain(FIX.new_string);
  });

  await test.step("another chat's request is answered in that chat, and Always holds for the next", async () => {
    await start('Delegate');
    await expect(prompt.locator('.asker > *')).toHaveText(['main › general-purpose', 'Run the build']);
    await newChat(editor, chat);
    await expect(prompt).toHaveCount(0);
    await editor.command('deputy.runs.focus');
    await expect(editor.row('Delegate')).toContainText('Waiting for you');
    await expect(editor.page.locator('.activitybar [aria-label^="Deputy"] .badge-content')).toHaveText('1');
    await editor.screenshot('request-elsewhere');
    await chat.getByRole('button', { name: /Waiting.*Delegate/ }).click();
    await expect(prompt).toContainText('Commands that start with npm run build');
    await inspect(editor, chat, 'request-command');
    await button(prompt, 'Always').click();
    await expect(chat.locator('.scroller')).toContainText('Built.');
    expect(project.read('.claude/settings.local.json')).toContain('Bash(npm run build:*)');
    await start('Run the build');
    await expect(chat.locator('.scroller')).toContainText('Ran.');
  });

  await test.step('a command cannot be allowed before its end has been seen', async () => {
    await start('Long');
    await expect(button(prompt, 'Refuse')).toBeEnabled();
    await expect(button(prompt, 'Always')).toBeInViewport({ ratio: 1 });
    await expect(button(prompt, 'Allow Once')).toBeDisabled();
    await editor.screenshot('request-long');
    await prompt.locator('.prompt-body').press('End');
    await button(prompt, 'Allow Once').click();
    await expect.poll(() => project.git('status', '--short')).toContain('hidden');
  });

  await test.step('the list follows through approvals, until the user scrolls up', async () => {
    await start('Many');
    for (const n of [1, 2, 3, 4]) {
      await expect(prompt).toContainText(`many${n}`);
      await button(prompt, 'Allow Once').click();
    }
    await expect(chat.getByText('The answer.', { exact: true })).toBeInViewport();
    await chat.locator('.scroller').hover();
    await editor.page.mouse.wheel(0, -600);
    await button(chat, 'Go to the end').click();
    await expect(chat.getByText('The answer.', { exact: true })).toBeInViewport();
  });

  await test.step('Bypass takes consent, for an agent and for a chat', async () => {
    await start('@daring Dare');
    await button(prompt, 'Allow Until the File Changes').click();
    await expect(chat.locator('.scroller')).toContainText('Dared.');
    await newChat(editor, chat);
    await button(chat, 'Permissions: Ask First').click();
    await editor.pick('Bypass');
    await editor.press(editor.dialog, 'Bypass Permissions');
    await expect(button(chat, 'Permissions: Bypass')).toBeVisible();
    await say(chat, 'Unasked');
    await expect(chat.locator('.scroller')).toContainText('Went ahead.');
    expect(project.git('status', '--short')).toMatch(/dared[\s\S]*unasked/);
    await newChat(editor, chat);
    await expect(button(chat, 'Permissions: Ask First')).toBeVisible();
  });
});
