import { readFileSync } from 'node:fs';
import { guardedServer } from '../core/tools/mcp/guarded-server.ts';
import { allResults, byTurn, call } from '../stand-in/server.ts';
import { expect, test } from '../support/editor.ts';
import { makeProject } from '../support/project.ts';
import { openChat, say } from './pages.ts';

/** 가, 나 and 다 in CP949. */
const [GA, NA, DA] = ['b0a1', 'b3aa', 'b4d9'];

test("the file tools keep a file's encoding, open or not, and search unsaved edits", async ({ launch, standIn }) => {
  const korean = Buffer.from(`${GA}0a${NA}0a`, 'hex');
  const settings = { permissions: { allow: ['Edit(open.c)'] } };
  const project = makeProject({
    'closed.c': korean,
    'open.c': korean,
    'typed.txt': '',
    '.claude/settings.json': settings,
  });
  const edit = (file_path: string, new_string: string) => call('Edit', { file_path, old_string: '나', new_string });
  const calls = [
    call('Read', { file_path: 'closed.c' }),
    edit('closed.c', '😀'),
    edit('closed.c', '다'),
    edit('open.c', '다'),
  ];
  const api = await standIn(byTurn(...calls, call('Grep', { pattern: 'needle' }), 'All done.'));
  const editor = await launch({ project, api, settings: { 'files.encoding': 'euckr', 'files.autoSave': 'off' } });
  await editor.open('open.c');
  await editor.open('typed.txt');
  await editor.host(({ vscode }) =>
    vscode.window.activeTextEditor!.edit((change) => change.insert(new vscode.Position(0, 0), 'needle')),
  );
  const chat = await openChat(editor);
  await say(chat, 'Go');
  await chat.getByRole('link', { name: 'Open Diff' }).click();
  await expect(editor.page.locator('.monaco-diff-editor')).toContainText('다');
  await editor.page.getByRole('button', { name: 'Allow This Edit' }).click();
  await expect(chat.getByText('All done.').first()).toBeVisible();
  expect(allResults(api.requests.at(-1)!).map(({ text }) => text)).toEqual([
    '1\t가\n2\t나\n',
    expect.stringContaining('euckr, which has no "😀"'),
    'Changed closed.c.',
    'Changed open.c.',
    'typed.txt',
  ]);
  for (const file of ['closed.c', 'open.c']) expect(readFileSync(project.path(file), 'hex')).toBe(`${GA}0a${DA}0a`);
});

test('a chat signs in to an MCP server through the browser, and the user can sign out', async ({
  launch,
  standIn,
  context,
}) => {
  // code-server rewrites a link to 127.0.0.1, and 4.114 then drops its query. The tests' browser maps this name to loopback.
  const { files, state } = await guardedServer((close) => context.on('close', close), 'sign-in.localhost');
  const project = makeProject({ ...files, '.claude/settings.json': { permissions: { allow: ['mcp__notes'] } } });
  const api = await standIn(
    byTurn(call('mcp__notes__add', { a: 1, b: 2 }), (request) => `Sum: ${allResults(request)[0]?.text}`),
  );
  const editor = await launch({ project, api });
  const chat = await openChat(editor);
  // These windows forward no ports, so the test follows the redirect back to Deputy itself.
  context.on('page', async (page) => {
    await page.waitForURL(/proxy/);
    await fetch(page.url().replace(/:\d+\/proxy\/(\d+)/g, ':$1'));
    await page.close();
  });
  await say(chat, 'Add');
  const prompt = chat.locator('.prompt');
  await expect(prompt).toContainText('needs you to sign in');
  await editor.screenshot('mcp-sign-in');
  await prompt.getByRole('radio', { name: /^Sign in/ }).check();
  await prompt.getByRole('button', { name: 'Answer' }).click();
  await expect(chat.getByText('Sum: 3').first()).toBeVisible();

  await editor.start('deputy.signOutOfServer');
  await editor.pick('notes');
  await expect(editor.notification('Signed out of notes.')).toBeVisible();
  await editor.start('deputy.signInToServer');
  await editor.pick('notes');
  await expect(editor.notification('Signed in to notes.')).toBeVisible();
  expect(state.issued).toBe(2);
});

test('an approved plan leads to an edit, whose error the agent hears of and traces', async ({ launch, standIn }) => {
  const project = makeProject({
    'tsconfig.json': {},
    'price.ts': 'export function price(): number {\n  return 1;\n}\nexport const old: string = 1;\n',
    'cart.ts': "import { price } from './price';\nexport const total: string = price();\n",
  });
  const plan = call('ExitPlanMode', {
    plan: '## Raise the price\n\n1. Change `price()` in price.ts.\n2. Check **every** caller.',
  });
  const ask = (operation: string, filePath: string, line?: number, character?: number) =>
    call('LSP', { operation, filePath, line, character });
  const api = await standIn(
    byTurn(
      plan,
      plan,
      call('Edit', { file_path: 'price.ts', old_string: 'return 1', new_string: 'return true' }),
      ask('goToDefinition', 'cart.ts', 2, 31),
      ask('findReferences', 'price.ts', 1, 18),
      ask('hover', 'cart.ts', 2, 31),
      ask('documentSymbol', 'price.ts'),
      ask('incomingCalls', 'price.ts', 1, 18),
      ask('diagnostics', 'cart.ts'),
      'All done.',
    ),
  );
  project.write('.claude/settings.json', { permissions: { defaultMode: 'plan' } });
  const editor = await launch({
    project,
    api,
    typescript: true,
    settings: {
      'js/ts.tsserver.automaticTypeAcquisition.enabled': false,
      'typescript.disableAutomaticTypeAcquisition': true,
    },
  });
  await editor.open('price.ts');
  await expect(editor.page.locator('.squiggly-error')).toBeVisible({ timeout: 60_000 });
  const chat = await openChat(editor);
  await say(chat, 'Raise the price, and use LSP.');
  const prompt = chat.locator('.prompt');
  await expect(prompt.getByRole('button', { name: 'Approve', exact: true })).toBeEnabled();
  await editor.screenshot('plan-light');
  await prompt.getByRole('textbox').fill('Mind the cart.');
  await editor.theme('dark');
  await editor.screenshot('plan-dark');
  await prompt.getByRole('button', { name: 'Keep Planning' }).click();
  await expect.poll(() => api.requests.length).toBe(2);
  await expect(prompt.getByRole('textbox')).toHaveValue('');
  await prompt.getByRole('button', { name: 'Approve and Accept Edits' }).click();
  await expect(chat.getByText('All done.').first()).toBeVisible({ timeout: 60_000 });
  await editor.screenshot('plan-done');

  const last = api.requests.at(-1)!;
  expect(JSON.stringify(last.messages)).toMatch(/files that you changed:\\nprice\.ts:2 Error: Type 'boolean'[^\\]*"/);
  expect(
    allResults(last)
      .map(({ text }) => text)
      .slice(3),
  ).toEqual(
    [
      /^price\.ts:1:17 export function/,
      /cart\.ts:2:30 export const/,
      /price\(\): number/,
      /Function price/,
      /^cart\.ts/,
      /^cart\.ts:2:14 Error/,
    ].map((part) => expect.stringMatching(part)),
  );
  await expect(editor.page.locator('.tab', { hasText: 'cart.ts' })).toHaveCount(0);
});
