import { spawn } from 'node:child_process';
import { json } from 'node:stream/consumers';
import type { Locator } from '@playwright/test';
import { listConversations } from '../../src/core/journal/store.ts';
import { readResolutions } from '../../src/core/review/resolutions.ts';
import { byTurn, call, gate, lastText, type Reply, refusal, systemText, taskText } from '../stand-in/server.ts';
import { type Editor, expect, test } from '../support/editor.ts';
import { REPOSITORY } from '../support/project.ts';
import { example, QUANTITY } from './example.ts';

const REVIEW = 'Review with code-reviewer';
const SHIPPING = {
  file: 'src/cart.js',
  line: 22,
  severity: 'medium',
  summary: 'An order of exactly 50.00 pays shipping.',
  suggestion: '  return amount >= FREE_SHIPPING_FROM ? 0 : SHIPPING;',
};

const report = (...findings: object[]): Reply => call('ReportFindings', { findings });
const threads = (editor: Editor): Locator => editor.page.locator('.review-widget:visible');
const thread = (editor: Editor, text: string): Locator => threads(editor).filter({ hasText: text });
const listed = (editor: Editor, text: string): Locator =>
  editor.page.locator('.comments-panel .monaco-list-row').filter({ hasText: text });
const textInEditor = (editor: Editor) =>
  editor.host(({ vscode }) => vscode.window.activeTextEditor?.document.getText());

function insert(editor: Editor, line: number, text: string): Promise<unknown> {
  return editor.host(
    ({ vscode }, it) =>
      vscode.window.activeTextEditor?.edit((edit) => edit.insert(new vscode.Position(it.line - 1, 0), it.text)),
    { line, text },
  );
}

test('a right-click puts findings on their lines after one request, where they stay until closed', async ({
  launch,
  standIn,
}) => {
  const api = await standIn(() => report(SHIPPING, QUANTITY));
  const project = example();
  const editor = await launch({ project, api });

  await test.step('from the Explorer', async () => {
    await editor.row(/^src$/).click();
    await editor.contextMenu(editor.row('cart.js'), REVIEW);
    await expect(thread(editor, 'The subtotal ignores')).toContainText('High · correctness');
    await expect(listed(editor, 'The subtotal ignores')).toContainText('Ln 9');
    await expect(editor.notification('Review src/cart.js: 2 findings')).toBeVisible();
    expect(api.requests).toHaveLength(1);
    await editor.screenshot('review-light');
    await editor.theme('dark');
    await editor.screenshot('review-dark');
  });

  await test.step('the command line sends the same task and gives the same findings', async () => {
    const cli = spawn(process.execPath, [`${REPOSITORY}/dist/cli.js`, 'review', 'src/cart.js', '--json', '--trust'], {
      cwd: project.dir,
      env: { ...project.env, ...api.env },
    });
    expect(await json(cli.stdout)).toMatchObject({ findings: [SHIPPING, QUANTITY] });
    expect(new Set(api.requests.map(taskText)).size).toBe(1);
  });

  await test.step('a second review replaces the first', async () => {
    await editor.clearNotifications();
    await editor.command('deputy.review');
    await expect(listed(editor, 'code-reviewer')).toHaveCount(2);
  });

  await test.step('they follow edits, a reload and a change on disk', async () => {
    await insert(editor, 1, '// one\n// two\n');
    await expect(listed(editor, 'The subtotal ignores')).toContainText('Ln 11');
    await editor.command('workbench.action.files.save');
    project.write('src/cart.js', `// zero\n${project.read('src/cart.js')}`);
    await editor.reload();
    // A reload right after a save can bring back the editor's backup of the file.
    await editor.open('src/cart.js');
    await editor.command('workbench.action.files.revert');
    await expect(() => editor.command('workbench.action.focusCommentsPanel')).toPass();
    await expect(listed(editor, 'The subtotal ignores')).toContainText('Ln 12');
  });

  await test.step('a suggestion applies to the lines where they are now', async () => {
    await listed(editor, 'The subtotal ignores').click();
    await thread(editor, 'The subtotal ignores').getByRole('button', { name: 'Apply Suggestion' }).click();
    await expect(listed(editor, 'The subtotal ignores')).toHaveCount(0);
    expect((await textInEditor(editor))?.split('\n').slice(10, 13)).toEqual([
      '  for (const item of items) {',
      QUANTITY.suggestion,
      '  }',
    ]);
  });

  await test.step('and not to lines that have changed', async () => {
    await insert(editor, 25, '/* mine */');
    await listed(editor, 'pays shipping').click();
    await expect(thread(editor, 'pays shipping')).toContainText('changed since the review');
    await expect(thread(editor, 'pays shipping').getByRole('button', { name: 'Apply Suggestion' })).toHaveCount(0);
    await thread(editor, 'pays shipping').getByRole('button', { name: 'Dismiss' }).click();
    await expect(threads(editor)).toHaveCount(0);
    await expect
      .poll(() => readResolutions(project.workspace))
      .toEqual([{ agent: 'code-reviewer', applied: 1, dismissed: 1 }]);
  });
});

test('a selection is reviewed unsaved, then discussed and handed to an agent', async ({ launch, standIn }) => {
  const markup = '![image](media.png) [link](command:workbench.action.closeAllEditors) <b>bold</b>';
  const api = await standIn(() => report({ ...QUANTITY, failure_scenario: markup }));
  const project = example({ '.claude/settings.json': { permissions: { allow: ['Edit'] } } });
  const editor = await launch({ project, api, settings: { 'comments.openView': 'never' } });
  const lines = await editor.open('src/cart.js');
  await insert(editor, 10, '    // unsaved\n');
  await editor.host(({ vscode }) => {
    if (vscode.window.activeTextEditor) vscode.window.activeTextEditor.selection = new vscode.Selection(7, 0, 10, 0);
  });
  await editor.contextMenu(lines.getByText('// unsaved'), REVIEW);
  const finding = thread(editor, 'The subtotal ignores');
  await expect(finding).toContainText(markup);
  await expect(finding.locator('.comment-body').locator('img, b, a')).toHaveCount(0);
  expect(api.requests.map(taskText)).toEqual([expect.stringContaining('>10\t    // unsaved\n11\t  }')]);

  api.script = (request) => (lastText(request).includes('Really?') ? 'Yes, **really**.' : 'Callers pass a quantity.');
  for (const [question, answer] of [
    ['Why?', 'Callers pass a quantity.'],
    ['Really?', 'Yes, really.'],
  ] as const) {
    await editor.clearNotifications();
    await finding.locator('.review-thread-reply-button:visible, .comment-form .monaco-editor:visible').first().click();
    await editor.page.keyboard.type(question);
    await finding.getByRole('button', { name: /^Ask( \(|$)/ }).click();
    await expect(finding).toContainText(answer);
  }
  expect(api.requests.at(-1)?.messages).toHaveLength(3);
  await editor.command('revealLine', { lineNumber: 6, at: 'top' });
  await editor.screenshot('review-discussion');

  const file_path = project.path('src/cart.js');
  api.script = byTurn(
    call('Read', { file_path }),
    call('Edit', { file_path, old_string: 'item.price;', new_string: 'item.price * item.quantity;' }),
    'Multiplied.',
  );
  await finding.getByRole('button', { name: 'Hand to an Agent' }).click();
  await editor.pick('general-purpose');
  await expect(finding).toContainText('Multiplied.');
  await editor.open('src/cart.js');
  expect(await textInEditor(editor)).toContain('item.price * item.quantity;\n    // unsaved');
  expect(project.read('src/cart.js')).not.toContain('unsaved');
  await editor.command('undo');
  await expect.poll(() => textInEditor(editor)).toContain('item.price;\n    // unsaved');
  await finding.getByRole('button', { name: 'Mark as Fixed' }).click();
  await expect(threads(editor)).toHaveCount(0);
  expect(api.rejected).toEqual([]);
});

test('Source Control, several reviewers, and reviews that give no verdict', async ({ launch, standIn }) => {
  const api = await standIn(() => report());
  const project = example({ 'logo.png': new Uint8Array([0, 1]), 'huge.txt': 'x\n'.repeat(600_000) });
  project.write('src/stock.js', `// staged\n${project.read('src/stock.js')}`);
  project.git('add', '.');
  project.write('src/stock.js', `${project.read('src/stock.js')}// later\n`);
  const editor = await launch({ project, api });
  const says = async (message: string | RegExp): Promise<void> => {
    await expect(editor.notification(message)).toBeVisible();
    await expect(editor.notification('no findings')).toHaveCount(0);
    await editor.clearNotifications();
  };

  await test.step('a binary or huge file', async () => {
    await editor.contextMenu(editor.row('logo.png'), REVIEW);
    await says(/logo.png is binary. Review the source/);
    await editor.contextMenu(editor.row('huge.txt'), REVIEW);
    await says(/huge.txt is larger than 1 MB. Select the part/);
    expect(api.requests).toEqual([]);
  });

  await test.step('a staged change', async () => {
    await editor.command('workbench.view.scm');
    await editor.contextMenu(editor.row('stock.js').first(), REVIEW);
    await expect(editor.notification('Review staged changes: no findings')).toBeVisible();
    expect(api.requests.map(taskText)).toEqual([expect.stringContaining('+1\t// staged')]);
    expect(api.requests.map(taskText).join()).not.toContain('// later');
    await editor.clearNotifications();
  });

  await test.step('two reviewers, of which one refuses', async () => {
    const auditor = project.read('.claude/agents/security-auditor.md').trim().split('\n').at(-1) ?? '';
    api.script = (request) =>
      systemText(request).includes(auditor)
        ? refusal('Not this.')
        : report(
            { file: 'stock.js', line: 1, summary: 'A stray comment.' },
            { file: 'gone.js', summary: 'Still imported.' },
          );
    await editor.start('deputy.review.changes');
    await editor.pick('Uncommitted changes');
    await editor.pick('security-auditor');
    await editor.pick(/^code-reviewer/);
    await editor.screenshot('review-with');
    await editor.page.keyboard.press('Enter');
    await expect(listed(editor, 'A stray comment.')).toBeVisible();
    await says(/not finished. 1 of 2 reviewers.*security-auditor/);
    await expect(thread(editor, 'A stray comment.')).toBeVisible();
    await listed(editor, 'Still imported.').click();
    await expect(thread(editor, 'Still imported.')).toContainText('This file does not exist.');
    await thread(editor, 'Still imported.').getByRole('button', { name: 'Dismiss' }).click();
    await editor.open('src/stock.js');
  });

  await test.step('Cancel', async () => {
    const held = gate();
    api.script = () => ({ text: 'Reading', until: held.opened });
    await editor.start('deputy.review');
    await expect.poll(() => api.requests.length).toBe(4);
    await editor.screenshot('review-progress');
    await editor.notification('working').getByRole('button', { name: 'Cancel' }).click();
    await says('stopped before its end');
    await expect.poll(() => api.exchanges.at(-1)?.aborted).toBe(true);
    held.open();
  });

  await test.step('an answer in prose', async () => {
    api.script = () => 'The stock can go negative.';
    await editor.command('deputy.review');
    await editor.webview('text=The stock can go negative.');
    await expect(editor.notification('no findings')).toHaveCount(0);
  });
});

test('a review that a reload interrupts is resumed into comments, which follow a rename', async ({
  launch,
  standIn,
}) => {
  const held = gate();
  const api = await standIn(() => ({ text: 'Reading', until: held.opened }));
  const project = example();
  const editor = await launch({ project, api });
  await editor.theme('contrast');
  await editor.open('src/cart.js');
  await editor.start('deputy.review');
  await expect.poll(() => api.requests.length).toBe(1);
  project.write('src/cart.js', `// meanwhile\n${project.read('src/cart.js')}`);
  await editor.reload();
  await expect.poll(() => listConversations(project.workspace)[0]?.status).toBe('paused');
  held.open();

  api.script = () => report(QUANTITY);
  await editor.command('deputy.resumeRun', listConversations(project.workspace)[0]?.id);
  await expect(listed(editor, 'The subtotal ignores')).toContainText('Ln 10');

  await editor.host(
    ({ vscode }, paths) => {
      const edit = new vscode.WorkspaceEdit();
      edit.renameFile(vscode.Uri.file(paths.from), vscode.Uri.file(paths.to));
      return vscode.workspace.applyEdit(edit);
    },
    { from: project.path('src'), to: project.path('lib') },
  );
  await editor.open('lib/cart.js');
  await expect(thread(editor, 'The subtotal ignores').getByRole('button', { name: 'Apply Suggestion' })).toBeVisible();
  await editor.page.setViewportSize({ width: 760, height: 800 });
  await expect(thread(editor, 'The subtotal ignores').getByRole('button', { name: 'Dismiss' })).toBeInViewport();
  await editor.screenshot('review-narrow');
});
