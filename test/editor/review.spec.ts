import { spawn } from 'node:child_process';
import { json } from 'node:stream/consumers';
import type { Locator } from '@playwright/test';
import { listConversations } from '../../src/core/journal/store.ts';
import { changeRecord, notesOf, readRecord } from '../../src/core/review/record.ts';
import { recordedReviews } from '../../src/core/review/record-files.ts';
import { readResolutions } from '../../src/core/review/resolutions.ts';
import {
  byTurn,
  call,
  gate,
  httpError,
  lastText,
  type Reply,
  refusal,
  systemText,
  taskText,
} from '../stand-in/server.ts';
import { type Editor, expect, test } from '../support/editor.ts';
import { REPOSITORY } from '../support/project.ts';
import { example, QUANTITY } from './example.ts';
import { openChat, say } from './pages.ts';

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
    const cli = spawn(
      process.execPath,
      [`${REPOSITORY}/dist/cli.js`, 'review', 'src/cart.js', '--json', '--trust', '--fresh'],
      {
        cwd: project.dir,
        env: { ...project.env, ...api.env },
      },
    );
    expect(await json(cli.stdout)).toMatchObject({ findings: [SHIPPING, QUANTITY] });
    expect(new Set(api.requests.map(taskText)).size).toBe(1);
  });

  await test.step('a second review replaces the first', async () => {
    await editor.clearNotifications();
    await editor.command('deputy.review');
    await expect(editor.notification('Nothing has changed since the last review')).toBeVisible();
    await expect(listed(editor, 'code-reviewer')).toHaveCount(2);
    expect(api.requests).toHaveLength(2);
  });

  await test.step('they follow edits, a reload and a change on disk', async () => {
    await insert(editor, 1, '// one\n// two\n');
    await expect(listed(editor, 'The subtotal ignores')).toContainText('Ln 11');
    // The text stays the same, but the editor drags the thread along with the lines that were deleted.
    await editor.host(({ vscode }) => {
      const top = new vscode.Range(0, 0, 14, 0);
      const text = vscode.window.activeTextEditor;
      return text?.edit((edit) => {
        edit.insert(top.start, text.document.getText(top));
        edit.delete(top);
      });
    });
    await insert(editor, 20, '\n');
    await expect(listed(editor, 'pays shipping')).toContainText('Ln 25');
    await expect(listed(editor, 'The subtotal ignores')).toContainText('Ln 11');
    await editor.command('undo');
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
    await thread(editor, 'pays shipping').getByRole('button', { name: 'Dismiss', exact: true }).click();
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
    await expect(editor.notification('Review staged changes in src/stock.js: no findings')).toBeVisible();
    expect(api.requests.map(taskText)).toEqual([expect.stringContaining('+1\t// staged')]);
    expect(api.requests.map(taskText).join()).not.toContain('// later');
    await editor.clearNotifications();
  });

  await test.step('two reviewers, of which one refuses', async () => {
    const auditor = project.read('.claude/agents/security-auditor.md').trim().split('\n').at(-1) ?? '';
    api.script = (request) =>
      systemText(request).includes(auditor)
        ? refusal('Not this.')
        : report({ file: 'stock.js', line: 1, summary: 'A stray comment.', severity: 'low' });
    await editor.start('deputy.review.changes');
    await editor.pick('Uncommitted changes');
    await editor.pick('security-auditor');
    await editor.pick(/^code-reviewer/);
    await editor.screenshot('review-with');
    await editor.page.keyboard.press('Enter');
    await expect(listed(editor, 'A stray comment.')).toBeVisible();
    await says(/no verdict. 1 of 2 reviewers.*security-auditor/);
    await expect(thread(editor, 'A stray comment.')).toBeVisible();
    await editor.open('src/stock.js');
  });

  await test.step('Cancel', async () => {
    const held = gate();
    api.script = () => ({ text: 'Reading', until: held.opened });
    await editor.start('deputy.review');
    await expect.poll(() => api.requests.length).toBe(4);
    await editor.screenshot('review-progress');
    await editor.press(editor.notification('working'), 'Cancel');
    await says('stopped before its end');
    await expect.poll(() => api.exchanges.at(-1)?.aborted).toBe(true);
    held.open();
  });

  await test.step('an answer in prose, and Retry', async () => {
    api.script = () => 'The stock can go negative.';
    await editor.command('deputy.review');
    await expect(editor.notification('no findings')).toHaveCount(0);
    api.script = () => call('ReportFindings', { findings: [], unchecked: 'The callers.' });
    await editor.press(editor.notification('no verdict'), 'Retry');
    await expect(editor.notification(/no findings.*Not checked: The callers/)).toBeVisible();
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
  await expect(
    thread(editor, 'The subtotal ignores').getByRole('button', { name: 'Dismiss', exact: true }),
  ).toBeInViewport();
  await editor.screenshot('review-narrow');
});

test('findings survive reformatting, Undo, and a rename and deletion on disk; a dismissal teaches the next review', async ({
  launch,
  standIn,
}) => {
  const tidy = { file: 'src/cart.js', line: 1, severity: 'low', summary: 'Untidy.' };
  const fenced = {
    ...QUANTITY,
    line: 2,
    code: 'sum += item.price;',
    suggestion: `\`\`\`js\n${QUANTITY.suggestion.trim()}\n\`\`\``,
  };
  const api = await standIn(() => report(fenced, SHIPPING, tidy));
  const project = example();
  const editor = await launch({ project, api });
  await editor.open('src/cart.js');

  await test.step('Deep Review shows its cost first', async () => {
    await editor.start('deputy.review.deep');
    const dialog = editor.page.locator('.monaco-dialog-box');
    await expect(dialog).toContainText(/5 runs, for about \$/);
    await editor.screenshot('review-deep');
    expect(api.requests).toEqual([]);
    await dialog.getByRole('button', { name: 'Start' }).click();
    await expect(editor.notification('Deep review of src/cart.js: 3 findings')).toBeVisible();
    await editor.clearNotifications();
  });

  await test.step('Undo reopens a finding', async () => {
    await listed(editor, 'The subtotal ignores').click();
    await thread(editor, 'The subtotal ignores').getByRole('button', { name: 'Apply Suggestion' }).click();
    await expect(listed(editor, 'The subtotal ignores')).toHaveCount(0);
    expect((await textInEditor(editor))?.split('\n')[8]).toBe(QUANTITY.suggestion);
    await editor.open('src/cart.js');
    await editor.command('undo');
    await expect(listed(editor, 'The subtotal ignores')).toContainText('Ln 9');
    expect(readResolutions(project.workspace)).toMatchObject([{ applied: 0 }]);
  });

  await test.step('a dismissal with a reason', async () => {
    await listed(editor, 'Untidy.').click();
    const finding = thread(editor, 'Untidy.');
    await finding.locator('.review-thread-reply-button:visible, .comment-form .monaco-editor:visible').first().click();
    await editor.page.keyboard.type('Leave tidiness to the linter.');
    await editor.screenshot('review-rule');
    await finding.getByRole('button', { name: 'Dismiss and Add to REVIEW.md' }).click();
    await expect(editor.notification('Added to REVIEW.md')).toBeVisible();
    expect(project.read('REVIEW.md')).toBe('- Leave tidiness to the linter.\n');
    await editor.open('src/cart.js');
    await editor.command('deputy.review');
    await expect(editor.notification('Review src/cart.js: 2 findings')).toBeVisible();
    await expect(listed(editor, 'code-reviewer')).toHaveCount(2);
    expect(api.requests.map(taskText).at(-1)).toContain('Leave tidiness to the linter.');
    await editor.clearNotifications();
  });

  await test.step('tabs, then a rename with an edit while the file is closed', async () => {
    await editor.command('editor.action.indentationToTabs');
    await expect(thread(editor, 'The subtotal ignores').getByRole('button', { name: 'Apply Suggestion' })).toHaveCount(
      0,
    );
    await expect(listed(editor, 'The subtotal ignores')).toContainText('Ln 9');
    await editor.command('workbench.action.revertAndCloseActiveEditor');
    await editor.command('workbench.action.closeAllEditors');
    project.git('mv', 'src/cart.js', 'src/basket.js');
    project.write('src/basket.js', `// moved\n${project.read('src/basket.js').replace(/.*\? 0 : SHIPPING.*\n/, '')}`);
    await expect(listed(editor, 'basket.js')).toBeVisible();
    await expect(listed(editor, 'The subtotal ignores')).toContainText('Ln 10');
    await listed(editor, 'pays shipping').click();
    await expect(thread(editor, 'pays shipping')).toContainText('its code is gone');
  });

  await test.step('a finding on a deleted file can be closed', async () => {
    await editor.command('workbench.action.closeAllEditors');
    project.git('rm', '-f', 'src/basket.js');
    await expect(async () => {
      await listed(editor, 'The subtotal ignores').click();
      await expect(thread(editor, 'The subtotal ignores')).toContainText('This file does not exist.', {
        timeout: 2000,
      });
    }).toPass();
    await editor.theme('dark');
    await editor.screenshot('review-deleted');
    await thread(editor, 'The subtotal ignores').getByRole('button', { name: 'Mark as Fixed' }).click();
    await expect(listed(editor, 'The subtotal ignores')).toHaveCount(0);
  });
});

test("a mention's findings become comments, whose threads take a resumed answer and another window's reply", async ({
  launch,
  standIn,
}) => {
  const api = await standIn(() => report(QUANTITY));
  const project = example();
  project.write('src/cart.js', `${project.read('src/cart.js')}// changed\n`);
  project.git('commit', '-am', 'Add a comment');
  const editor = await launch({ project, api });
  await editor.open('src/cart.js');
  await say(await openChat(editor), '@code-reviewer 리뷰해줘');
  const finding = thread(editor, 'The subtotal ignores');
  await expect(finding).toBeVisible();

  await test.step('a question that fails, and is resumed', async () => {
    api.script = () => httpError(400, 'Not now');
    await finding.locator('.review-thread-reply-button:visible, .comment-form .monaco-editor:visible').first().click();
    await editor.page.keyboard.type('Why?');
    await finding.getByRole('button', { name: /^Ask( \(|$)/ }).click();
    await expect(finding).toContainText('Not now');
    api.script = () => 'Callers pass a quantity.';
    await editor.command('deputy.resumeRun', listConversations(project.workspace)[0]?.id);
    await expect(finding).toContainText('Callers pass a quantity.');
  });

  await test.step('a reply from another window', async () => {
    const record = readRecord(project.workspace, recordedReviews(project.workspace)[0] ?? '');
    if (record)
      changeRecord(project.workspace, record, (stored) =>
        notesOf(stored)[0]?.replies.push({ text: 'From elsewhere.' }),
      );
    await expect(finding).toContainText('From elsewhere.');
    await editor.screenshot('review-mention');
  });

  await test.step('a commit, with a focus', async () => {
    api.script = () => report();
    await editor.start('deputy.review.changes');
    await expect(editor.page.locator('.quick-input-widget')).toContainText('Add a comment');
    await editor.screenshot('review-changes');
    await editor.pick('Add a comment');
    await editor.page.getByRole('button', { name: 'Review with a Focus' }).click();
    await expect(editor.page.locator('.quick-input-widget')).toContainText('look at most');
    await editor.page.keyboard.type('rounding');
    await editor.page.keyboard.press('Enter');
    await expect(editor.notification(/changes of \w+ in src\/cart.js: no findings/)).toBeVisible();
    expect(api.requests.map(taskText).at(-1)).toMatch(/Add a comment\n.*rounding/);
    await editor.clearNotifications();
  });

  await test.step('a commit in the Timeline', async () => {
    await editor.open('src/cart.js');
    await editor.command('timeline.focus');
    await editor.contextMenu(editor.row('Add a comment'), 'Review Commit with code-reviewer');
    await expect(editor.notification(/changes of \w{7} in src\/cart.js: no findings/)).toBeVisible();
  });
});
