import { byTurn, call, systemText } from '../stand-in/server.ts';
import { type Editor, expect, test } from '../support/editor.ts';
import { agentFile, makeProject } from '../support/project.ts';

const AGENT = '.claude/agents/finder.md';
const finder = (prompt: string) => agentFile('finder', { tools: 'Read' }, prompt);
const result = (editor: Editor, name: RegExp) => editor.page.locator('.test-explorer').getByRole('treeitem', { name });
const lens = (editor: Editor, title: string) => editor.page.locator('.codelens-decoration a', { hasText: title });

test('a run is saved as a test, an edit of the prompt makes it fail, and the comparison shows that', async ({
  launch,
  standIn,
}) => {
  const project = makeProject({ [AGENT]: finder('Read the file first.'), 'src/word.txt': 'marzipan' }, { git: true });
  const careful = byTurn(call('Read', { file_path: 'src/word.txt' }), 'The word is `marzipan`.');
  const api = await standIn((request) =>
    systemText(request).includes('Read the file first') ? careful(request) : 'Probably fudge.',
  );
  const editor = await launch({ project, api });
  await editor.start('deputy.runAgent', 'finder');
  await editor.answer('finder', 'Find the word');
  await expect.poll(() => api.requests.length).toBe(2);

  await editor.command('deputy.runs.focus');
  await expect(editor.row('Find the word').first()).toHaveAccessibleName(/Completed/);
  await editor.contextMenu(editor.row('Find the word').first(), 'Save as Test');
  await expect(editor.quickInput).toContainText('Mentions marzipan');
  await editor.screenshot('evals-save');
  await editor.page.keyboard.press('Enter');
  await editor.answer("case's folder", 'finds-the-word');
  await editor.notification('Saved evals/finds-the-word').getByRole('button', { name: 'Run Test' }).click();
  expect(project.read('evals/finds-the-word/prompt.md')).toContain('Find the word');
  await expect(result(editor, /finder \(Passed\)/)).toBeVisible();

  // The edit is not saved: running a test saves it.
  await editor.open(AGENT);
  await editor.host(async ({ vscode }) => {
    await vscode.window.activeTextEditor.edit((edit) => edit.replace(new vscode.Range(5, 0, 5, 99), 'Guess.'));
  });
  await lens(editor, 'Run 1 Test').click();
  await expect(result(editor, /finder \(Failed\)/)).toBeVisible();
  await editor.command('testing.showMostRecentOutput');
  await editor.row('mentions-marzipan failed (3 of 3 attempts)').last().click();
  await expect(editor.page.locator('.part.panel')).toContainText('Probably');
  await editor.screenshot('evals-failure');
  await editor.page.locator('.part.panel').getByText('Open Transcript').last().click();
  await editor.webview('text=Probably fudge.');

  await editor.command('workbench.action.closePanel');
  await editor.open(AGENT);
  await lens(editor, 'Compare').click();
  await editor.pick('With the Last Commit');
  const comparison = await editor.webview('text=now against HEAD');
  await expect(comparison.getByText('now against HEAD')).toContainText('score -1.00 (more than noise)');
  await expect(comparison.getByRole('row', { name: /finds-the-word/ })).toContainText(/0\.00 failed\s*1\.00 passed/);
  await expect(comparison.getByText('now against HEAD')).toBeInViewport();
  await editor.theme('dark');
  await editor.screenshot('evals-comparison');

  await editor.command('deputy.showStats');
  const stats = await editor.webview('tr.version');
  await stats.getByLabel('Period').selectOption('Last 7 days');
  await expect(stats.locator('tr.version')).toHaveCount(2);
  await editor.screenshot('evals-stats');
  await editor.page.setViewportSize({ width: 800, height: 800 });
  await editor.screenshot('evals-stats-narrow');
});
