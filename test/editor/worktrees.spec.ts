import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator } from '@playwright/test';
import { checkoutOf, lines } from '../core/worktrees/bench.ts';
import { byTurn, call, type Script, taskText, together } from '../stand-in/server.ts';
import { type Editor, expect, test } from '../support/editor.ts';
import { agentFile, makeProject, type Project } from '../support/project.ts';
import { button, inspect, openChat, say } from './pages.ts';

const CHANGES = { 2: 'the agent', 8: 'no conflict' };
const read = call('Read', { file_path: 'cart.txt' });
const write = (file_path: string, content: string) => call('Write', { file_path, content });
const EDITS = byTurn(read, together(write('cart.txt', lines(CHANGES)), write('새 파일.txt', 'new\n')), 'Done.');

function shop(): Project {
  const files = {
    '.claude/agents/fixer.md': agentFile('fixer', { isolation: 'worktree', permissionMode: 'acceptEdits' }),
    '.claude/agents/plain.md': agentFile('plain', { permissionMode: 'acceptEdits' }),
    'cart.txt': lines(),
  };
  const project = makeProject(files, { git: true });
  project.write('mine.txt', 'uncommitted\n');
  return project;
}

async function run(editor: Editor, agent: string, task: string): Promise<Locator> {
  await editor.command('deputy.runs.focus');
  await editor.start('deputy.runAgent', agent);
  await editor.answer('What should it do?', task);
  const row = editor.row(task);
  await expect(row).toHaveAttribute('aria-label', /Completed/);
  return row;
}

const press = (editor: Editor, text: string, name: string): Promise<void> =>
  editor.notification(text).getByRole('button', { name }).click();

test('from a run to its diff, Apply, Undo, Discard and back', async ({ launch, standIn }) => {
  const project = shop();
  project.write('.git/hooks/post-checkout', '#!/bin/sh\ntouch "$HOME/checked-out"\n');
  const before = checkoutOf(project);
  const editor = await launch({ project, api: await standIn(EDITS) });
  const row = await run(editor, 'fixer', 'Fix the cart');
  await expect(row).toContainText('To review');
  // Deputy's own git calls run no hooks, so this shows that VS Code's git extension made the worktree.
  expect(existsSync(join(project.home, 'checked-out'))).toBe(true);

  await editor.contextMenu(row, 'Review Changes');
  const diff = editor.page.locator('.multiDiffEditor');
  await expect(diff).toContainText(/the.agent/);
  await expect(diff).toContainText('새 파일.txt');
  await expect(diff).not.toContainText('mine.txt');
  await editor.screenshot('worktrees-review');

  await editor.page.locator('.editor-actions').getByRole('button', { name: 'Apply Changes' }).click();
  await expect(row).toContainText('Applied');
  expect(project.read('cart.txt')).toBe(lines(CHANGES));
  await editor.screenshot('worktrees-applied');
  await press(editor, 'Applied the changes', 'Undo Apply');
  await expect(row).toContainText('To review');

  await editor.contextMenu(row, 'Discard Worktree');
  await expect(editor.notification('Discarded')).toBeVisible();
  expect(project.git('branch')).toBe('* main');
  expect(checkoutOf(project)).toMatchObject({ ...before, index: expect.any(String), config: expect.any(String) });
  await press(editor, 'Discarded', 'Recover');
  await expect(editor.notification('Recovered')).toBeVisible();

  await editor.reload();
  await expect(diff).toContainText(/the.agent/);
  await editor.contextMenu(row, 'Apply Chosen Files');
  await editor.pick('cart.txt');
  await editor.quickInput.getByRole('button', { name: 'OK' }).click();
  await expect(row).toContainText('Applied');
  expect([project.read('cart.txt'), project.read('새 파일.txt')]).toEqual([lines(), 'new\n']);

  const opened = editor.page.context().waitForEvent('page');
  await editor.contextMenu(row, 'Open Worktree in New Window');
  await expect(await opened).toHaveURL(/folder=.*worktrees/);
});

test('unsaved edits and conflicts change nothing until they are dealt with', async ({ launch, standIn }) => {
  const project = shop();
  const resolver = byTurn(read, write('cart.txt', 'merged by an agent\n'), 'Merged.');
  const script: Script = (request) => (taskText(request).includes('+the agent') ? resolver : EDITS)(request);
  project.write('.claude/settings.json', { permissions: { defaultMode: 'acceptEdits' } });
  const editor = await launch({ project, api: await standIn(script) });
  const row = await run(editor, 'fixer', 'Fix the cart');

  await (await editor.open('cart.txt')).getByText('line 2').click();
  await editor.page.keyboard.press('End');
  await editor.page.keyboard.type('!');
  await editor.contextMenu(row, 'Apply Changes');
  await expect(editor.notification('unsaved edits')).toBeVisible();
  expect(project.read('cart.txt')).toBe(lines());
  await press(editor, 'unsaved edits', 'Save and Apply');
  await expect(editor.notification('conflict')).toBeVisible();
  expect([project.read('cart.txt'), existsSync(project.path('새 파일.txt'))]).toEqual([lines({ 2: 'line 2!' }), false]);
  await editor.screenshot('worktrees-conflict');

  await press(editor, 'conflict', 'Open Merge Editor');
  await expect(editor.page.locator('.merge-editor')).toContainText(/the.agent/);
  await expect(editor.page.locator('.merge-editor')).toContainText('1 Conflict Remaining');
  await editor.screenshot('worktrees-merge');
  const complete = editor.page.locator('.editor-actions').getByRole('button', { name: 'Complete Merge' });
  for (const second of [/Cancel/, /with Conflicts/i]) {
    await complete.click();
    await editor.press(editor.dialog, 'Complete with Conflicts');
    await editor.dialog.filter({ hasText: /close/i }).getByRole('button', { name: second }).click();
  }
  await expect(editor.notification('has neither change')).toBeVisible();
  await editor.screenshot('worktrees-unresolved');
  expect([project.read('cart.txt'), existsSync(project.path('새 파일.txt'))]).toEqual([lines({ 2: 'line 2!' }), false]);
  await editor.page.locator('.merge-editor').getByText('Accept fixer').first().click();
  await complete.click();
  await expect(row).toContainText('Applied');
  expect(project.read('cart.txt')).toBe(lines(CHANGES));
  expect(project.read('새 파일.txt')).toBe('new\n');

  await press(editor, 'Applied the changes', 'Undo Apply');
  await expect(row).toContainText('To review');
  expect(project.read('cart.txt')).toBe(lines({ 2: 'line 2!' }));
  await editor.contextMenu(row, 'Apply Changes');
  await press(editor, 'conflict', 'Resolve with Agent');
  await press(editor, 'Check its merge', 'Apply the Rest');
  await expect(row).toContainText('Applied');
  expect([project.read('cart.txt'), project.read('새 파일.txt')]).toEqual(['merged by an agent\n', 'new\n']);
});

test('the switch isolates a chat, whose work leaves as a branch', async ({ launch, standIn }) => {
  const project = shop();
  const editor = await launch({ project, api: await standIn(EDITS) });
  const chat = await openChat(editor);
  const toggle = chat.getByRole('switch', { name: 'Worktree' });
  await expect(toggle).not.toBeChecked();
  await editor.screenshot('worktrees-switch-off');
  await toggle.click();
  await say(chat, 'Fix the cart');
  await expect(chat.locator('.row-text')).toHaveText('Done.');
  await expect(button(chat, 'Apply')).toBeVisible();
  await expect(toggle).toBeChecked();
  await inspect(editor, chat, 'worktrees-switch');
  expect(project.read('cart.txt')).toBe(lines());

  await editor.command('deputy.runs.focus');
  await editor.contextMenu(editor.row('Fix the cart'), 'Commit to New Branch');
  await expect(editor.quickInput.getByRole('textbox')).toHaveValue('fix-the-cart');
  await editor.screenshot('worktrees-branch');
  await editor.answer('Name the branch', 'cart');
  await editor.answer('Describe the commit', 'Mend the cart');
  await expect(editor.notification('to the branch cart')).toBeVisible();
  expect(project.git('show', '--format=%s', '--name-only', 'cart')).toMatch(/^Mend the cart\n+cart.txt\n[^\n]+$/);
});

test('the edits of a run without a worktree are reviewed and reverted', async ({ launch, standIn }) => {
  const project = shop();
  project.write({ 'tool.sh': 'echo x > made.txt', '.claude/settings.json': { permissions: { allow: ['Bash'] } } });
  const changes = together(
    write('cart.txt', lines(CHANGES)),
    write('새 파일.txt', 'new\n'),
    call('Bash', { command: 'rm mine.txt; sh tool.sh' }),
  );
  const editor = await launch({ project, api: await standIn(byTurn(read, changes, 'Done.')) });
  await editor.contextMenu(await run(editor, 'plain', 'Edit in place'), 'Review Changes');
  await expect(editor.page.locator('.multiDiffEditor')).toContainText(/the.agent/);
  project.write('새 파일.txt', 'the user went on');
  await editor.page.locator('.editor-actions').getByRole('button', { name: 'Revert Edits' }).click();
  await expect(editor.quickInput).toContainText('made.txt');
  await editor.screenshot('worktrees-revert');
  await editor.quickInput.getByRole('button', { name: 'OK' }).click();
  await expect(editor.notification('still in 새 파일.txt')).toContainText('still in made.txt');
  expect([project.read('mine.txt'), project.read('made.txt')]).toEqual(['uncommitted\n', 'x\n']);
  expect([project.read('cart.txt'), project.read('새 파일.txt')]).toEqual([lines(), 'the user went on']);
});
