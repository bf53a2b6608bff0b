import { byTurn, call, delegate, gate, type Request, systemText, taskText, toolNames } from '../stand-in/server.ts';
import { type Editor, expect, test } from '../support/editor.ts';
import { agentFile, makeProject } from '../support/project.ts';

const AGENT = '.claude/agents/finder.md';
const finder = (prompt: string) => agentFile('finder', { tools: 'Read' }, prompt);
/** By its icon, since VS Code does not renew a row's accessible name each time. */
const result = (editor: Editor, name: RegExp, state: string) =>
  editor.page.locator('.test-explorer .monaco-list-row', { hasText: name }).locator(`.codicon-testing-${state}-icon`);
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

  const transcript = await editor.webview('text=marzipan');
  await transcript.getByRole('button', { name: 'Save as Test' }).click();
  await expect(editor.quickInput).toContainText('Mentions marzipan');
  await editor.screenshot('evals-save');
  await editor.page.keyboard.press('Enter');
  await editor.answer("case's folder", 'finds-the-word');
  await editor.press(editor.notification('Saved evals/finds-the-word'), 'Run Test');
  expect(project.read('evals/finds-the-word/prompt.md')).toContain('Find the word');
  await expect(result(editor, /finds-the-word/, 'passed')).toBeVisible();

  // The edit is not saved: running a test saves it.
  await editor.open(AGENT);
  await editor.host(async ({ vscode }) => {
    await vscode.window.activeTextEditor.edit((edit) => edit.replace(new vscode.Range(5, 0, 5, 99), 'Guess.'));
  });
  await lens(editor, 'Run 1 Test').click();
  await expect(result(editor, /finds-the-word/, 'failed')).toBeVisible();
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

test('a request is routed and kept, a stopped run resumes after a reload, and a better description is applied', async ({
  launch,
  standIn,
}) => {
  const routing = (prompt: string, should: boolean) => ({ agent: 'finder', prompt, should_trigger: should, runs: 1 });
  const project = makeProject({
    [AGENT]: finder('Find things.'),
    'evals/routing/finder/a/deputy.yaml': routing('Where is the lost key?', true),
    'evals/routing/finder/b/deputy.yaml': routing('Find a rhyme', false),
    'evals/routing/finder/c/deputy.yaml': routing('Sort a list', false),
  });
  const choose = (request: Request) => {
    if (!toolNames(request).includes('Agent')) return 'Use for lost things.';
    return taskText(request).includes(systemText(request).includes('for lost things') ? 'lost' : 'Find')
      ? delegate('finder', 'Go')
      : 'Myself.';
  };
  const api = await standIn(choose);
  const editor = await launch({ project, api });
  await editor.start('deputy.tryRouting');
  await editor.answer('Type a request', 'Find my lost hat');
  await expect(editor.quickInput).toContainText('The main model would choose finder');
  expect(api.requests).toHaveLength(1);
  await editor.screenshot('evals-routing');
  await editor.pick('finder should get this');

  api.script = (request) => (taskText(request).includes('hat') ? { until: gate().opened } : choose(request));
  await editor.open(AGENT);
  await lens(editor, 'Run 4 Tests').click();
  await expect(result(editor, /: c/, 'passed')).toBeVisible();
  await expect(result(editor, /: [ab]/, 'failed')).toHaveCount(2);
  await editor.command('testing.cancelRun');
  await expect(result(editor, /lost-hat/, 'skipped')).toBeVisible();
  await editor.screenshot('evals-stopped');
  await editor.reload();
  api.script = choose;
  const before = api.requests.length;
  await editor.open(AGENT);
  await lens(editor, 'Run 4 Tests').click();
  await expect(editor.page.locator('.test-explorer')).toContainText('2/4');
  expect(
    api.requests
      .slice(before)
      .map(taskText)
      .filter((text) => !text.includes('hat')),
  ).toEqual([]);

  await editor.open(AGENT);
  await lens(editor, 'Improve Description').click();
  const offer = editor.notification('the new description scores 100% and yours 0%');
  await expect(editor.page.locator('.monaco-diff-editor').first()).toContainText('Use for lost things.');
  await expect(offer).toBeVisible();
  await editor.screenshot('evals-improve');
  await offer.getByRole('button', { name: 'Apply' }).click();
  await expect.poll(() => project.read(AGENT)).toContain('description: Use for lost things.\n');
});

test('a large comparison of models asks first, and goes on once its budget is extended', async ({
  launch,
  standIn,
}) => {
  const graders = [{ type: 'regex', pattern: 'marzipan' }];
  const project = makeProject({
    [AGENT]: finder('Find things.'),
    'evals/word/deputy.yaml': { agent: 'finder', prompt: 'Find the word', files: {}, runs: 16, graders },
  });
  const api = await standIn(() => ({ text: 'It is marzipan.', usage: { output_tokens: 4000 } }));
  const editor = await launch({ project, api, settings: { 'deputy.limits.budgetUsd': 0.5 } });
  await editor.open(AGENT);
  await lens(editor, 'Compare').click();
  await editor.pick('Several Models');
  await editor.answer('with commas', 'sonnet, haiku');
  await expect(editor.dialog).toContainText('Attempts: 32. They can cost up to $0.50');
  await editor.screenshot('evals-confirm');
  expect(api.requests).toEqual([]);
  await editor.press(editor.dialog, 'Run', true);

  await editor.press(editor.notification('does not cover another request'), 'Extend Budget');
  await editor.answer('dollars to add', '20');
  const comparison = await editor.webview('text=The cheapest model that passes is haiku');
  await expect(comparison.getByRole('row', { name: /^word/ })).toContainText(/1\.00 passed\s*1\.00 passed/);
  await editor.screenshot('evals-models');
  expect(api.requests).toHaveLength(32);
});
