import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startFront } from '../stand-in/fronts/front.ts';
import { chat as chatCompletions } from '../stand-in/fronts/openai.ts';
import { byTurn, call, httpError, inOrder, KEY, rateLimited, systemText } from '../stand-in/server.ts';
import { type Editor, expect, test } from '../support/editor.ts';
import { EXAMPLE, makeProject } from '../support/project.ts';
import { button, openChat, say } from './pages.ts';

const clean = () => call('ReportFindings', { findings: [] });

/** Changes the file first, since a review of unchanged code sends no request. */
async function review(editor: Editor): Promise<void> {
  await editor.host(({ vscode }) =>
    vscode.window.activeTextEditor?.edit((edit) => edit.insert(new vscode.Position(0, 0), ' ')),
  );
  await editor.clearNotifications();
  await editor.start('deputy.review');
}

async function enterServer(editor: Editor, url: string, key: string): Promise<void> {
  await editor.pick('Use another server');
  await editor.answer("The server's address", url);
  await editor.answer(`sent only to ${url.replace('/v1/', '')}`, key);
}

async function setUp(editor: Editor): Promise<void> {
  await editor.clearNotifications();
  await editor.start('deputy.setUpModel');
  await expect(editor.quickInput).toContainText('Add a provider');
}

const press = (editor: Editor, name: string) => editor.press(editor.dialog, name, true);
const settingOf = (editor: Editor, name: string) =>
  editor.host(({ vscode }, key) => vscode.workspace.getConfiguration('deputy').get(key), name);

test('the set-up tries what it is given, shows what is set, and keeps each key with its server', async ({
  launch,
  standIn,
}) => {
  const api = await standIn((request) => (request.tools ? clean() : 'OK'));
  const other = await standIn(clean, { local: true, models: ['qwen3-coder'] });
  const project = makeProject({ '.vscode/settings.json': { 'deputy.model.url': other.url } }, { from: EXAMPLE });
  const editor = await launch({ project });
  await editor.open('src/cart.js');

  await test.step("no key, and a workspace's address counts for nothing", async () => {
    await review(editor);
    await expect(editor.quickInput).toContainText('Enter an API key');
    await editor.screenshot('set-up-model');
    await editor.page.keyboard.press('Escape');
    await expect(
      editor.notification('Deputy needs a model').getByRole('button', { name: 'Set Up Model' }),
    ).toBeVisible();
    expect(other.requests).toEqual([]);
  });

  await test.step('a wrong address and a wrong key are caught before they are saved', async () => {
    const stopped = await standIn(clean);
    await stopped.close();
    await setUp(editor);
    await enterServer(editor, stopped.url, '');
    await editor.answer("The server's model", '');
    await expect(editor.dialog).toContainText(`Cannot reach ${stopped.url}`);
    await press(editor, 'Change It');
    await editor.answer("The server's address", `${api.url}/v1/`);
    await editor.answer('The API key', 'sk-ant-wrong');
    await editor.answer("The server's model", '');
    await expect(editor.dialog).toContainText('refused the API key');
    await editor.screenshot('wrong-key');
    expect(await settingOf(editor, 'model.url')).toBe('');
    await press(editor, 'Save Anyway');
    await expect(editor.notification('Saved, although')).toBeVisible();
  });

  await test.step('a new key is for the server that refused the old one', async () => {
    await review(editor);
    await editor.press(editor.notification('refused the API key'), 'Set Up Model');
    await expect(editor.quickInput.locator('.monaco-list-row.focused')).toContainText(`${api.url}default`);
    await editor.pick('Enter an API key');
    await editor.answer(`sent only to ${api.url}`, ` ${KEY} `);
    await expect(editor.notification('is set up')).toBeVisible();
    expect(await settingOf(editor, 'model.url')).toBe(api.url);
  });

  await test.step('an empty box keeps the stored key', async () => {
    await setUp(editor);
    await enterServer(editor, api.url, '');
    await editor.pick("Claude's models");
    await expect(editor.notification('is set up')).toBeVisible();
    await review(editor);
    await expect(editor.notification('no findings')).toBeVisible();
  });

  await test.step('an unknown model', async () => {
    await editor.configure('deputy.model.url', other.url);
    await review(editor);
    await expect(editor.notification(/has no model .* deputy.model.aliases/)).toBeVisible();
    await editor.configure('deputy.model.aliases', { sonnet: 'qwen3-coder' });
    await review(editor);
    await expect(editor.notification(/no findings.*cost unknown/)).toBeVisible();
    expect(JSON.stringify(other.exchanges.map(({ headers }) => headers))).not.toContain(KEY);
  });

  await test.step('Forget stored keys', async () => {
    await editor.configure('deputy.model.url', api.url);
    await setUp(editor);
    await expect(editor.quickInput).toContainText('Stored key · sonnet → qwen3-coder');
    await editor.pick('Forget stored keys');
    await expect(editor.notification('has forgotten')).toBeVisible();
    await review(editor);
    await expect(editor.notification('needs an API key')).toBeVisible();
    await setUp(editor);
    await expect(editor.quickInput).not.toContainText(/stored key/i);
    await editor.page.keyboard.press('Escape');
  });

  await test.step('a budget that is no amount', async () => {
    await editor.configure('deputy.limits.budgetUsd', 'lots');
    await review(editor);
    await expect(editor.notification('deputy.limits.budgetUsd cannot be used')).toBeVisible();
  });

  const journals = globSync(join(project.workspace.deputyHome, '**/*.json*')).map((file) => readFileSync(file, 'utf8'));
  expect(editor.logs()).toMatch(/code-reviewer \(\w+\) completed/);
  expect(editor.logs() + journals.join()).not.toContain(KEY);
});

test('a chat stays on its server when the set-up changes, and moves only when the user says so', async ({
  launch,
  standIn,
}) => {
  const first = await standIn(inOrder('One.', { text: 'Late.', delayMs: 200_000 }, 'Two.', httpError(401, 'expired')));
  const ollama = await standIn(() => 'From Ollama.', {
    local: true,
    actsAs: 'ollama',
    models: ['qwen3'],
    contextWindow: 15_000,
  });
  const settings = { 'deputy.model.silenceSeconds': 4 };
  const editor = await launch({ project: makeProject(), api: first, settings, env: { OLLAMA_HOST: ollama.url } });
  const chat = await openChat(editor);
  await say(chat, 'A secret');
  await expect(chat.getByText('One.', { exact: true })).toBeVisible();

  await setUp(editor);
  await editor.screenshot('set-up-found');
  await editor.pick(ollama.url);
  await editor.pick('Use it for every agent');
  await editor.pick(/qwen3.*free/);
  await expect(editor.notification(/is set up.*15K tokens.*OLLAMA_CONTEXT_LENGTH/)).toBeVisible();
  await editor.clearNotifications();

  await say(chat, 'Again');
  await expect(chat.getByText('Two.', { exact: true })).toBeVisible();
  await say(chat, 'Once more');
  await expect(chat.getByText(/refused the API key/).first()).toBeVisible();
  for (const answer of ['Cancel', 'Try the Old One Again', 'Move It']) {
    expect(JSON.stringify(ollama.requests)).not.toContain('A secret');
    await button(chat, 'Resume').click();
    await expect(editor.dialog).toContainText(`Move this conversation to ${ollama.url}?`);
    await press(editor, answer);
    if (answer.startsWith('Try')) await expect.poll(() => first.requests).toHaveLength(5);
  }
  await expect(chat.getByText('From Ollama.', { exact: true })).toBeVisible();
  expect(JSON.stringify(ollama.requests.at(-1))).toContain('A secret');
});

test('a provider is added, picked, edited and removed, and takes over a run that was rate limited', async ({
  launch,
  standIn,
}) => {
  const api = await standIn(() => rateLimited(9000));
  const behind = await standIn(() => 'From the other.', { local: true });
  const [front, moved] = [await startFront(chatCompletions, behind), await startFront(chatCompletions, behind)];
  front.models.push({ id: 'gpt-5.5' }, { id: 'tiny' });
  const project = makeProject({}, { home: { '.deputy/providers.json': '{\n  // Mine.\n}\n' } });
  const saved = () => readFileSync(join(project.home, '.deputy/providers.json'), 'utf8');
  const editor = await launch({ project, api });
  const chat = await openChat(editor);
  await say(chat, 'Hello');
  await expect(button(chat, 'Resume')).toBeVisible();

  await setUp(editor);
  await editor.pick('Add a provider');
  await expect(editor.quickInput).toContainText('OpenRouter');
  await editor.screenshot('set-up-kinds');
  await editor.pick('A Chat Completions server');
  await editor.answer("The server's address", front.url);
  await editor.answer('The API key', 'sk-other-0123456789');
  await editor.pick(/gpt-5.5\$5 in, \$30 out/);
  await editor.answer('A name for it', 'other');
  await expect(editor.notification('name it as other/gpt-5.5')).toBeVisible();
  expect(saved()).toMatch(/openai-chat/);
  expect([saved().includes('// Mine.'), saved().includes('sk-other')]).toEqual([true, false]);

  await editor.screenshot('set-up-done');
  await editor.clearNotifications();
  await button(chat, 'Switch Model…').click();
  await expect(editor.quickInput).toContainText('other/tinyprice unknown');
  await editor.screenshot('model-picker');
  await editor.pick('other/gpt-5.5');
  await expect(chat.getByText('From the other.', { exact: true })).toBeVisible();
  expect(front.exchanges.at(-1)?.headers.authorization).toBe('Bearer sk-other-0123456789');

  await setUp(editor);
  await editor.pick(front.url);
  await editor.pick('Use a model for an alias');
  await editor.pick('tiny');
  await editor.pick('fast');
  await editor.quickInput.getByRole('button', { name: 'OK' }).click();
  await expect(editor.notification('use other/tiny for fast')).toBeVisible();

  // Backing out halfway changes nothing.
  await setUp(editor);
  await editor.pick(front.url);
  await editor.pick('Change its address or key');
  await editor.answer("The server's address", moved.url);
  await expect(editor.quickInput).toContainText('The API key');
  await editor.page.keyboard.press('Escape');
  expect(saved()).toContain(front.url);

  await editor.theme('dark');
  await setUp(editor);
  await expect(editor.quickInput).toContainText('openai-chat · Stored key · fast → other/tiny');
  await editor.screenshot('set-up-providers');
  await editor.pick(front.url);
  await editor.pick('Change its address or key');
  await editor.answer("The server's address", moved.url);
  await editor.answer('if the server needs none', '');
  await editor.answer("The server's model", 'tiny');
  await expect(editor.notification('is set up')).toBeVisible();
  expect(moved.exchanges.map(({ headers }) => headers.authorization)).toEqual([undefined]);

  await setUp(editor);
  await editor.pick(moved.url);
  await editor.pick('Remove it');
  await press(editor, 'Remove');
  await expect(editor.notification('other is removed')).toBeVisible();
  expect([saved().includes('other'), await settingOf(editor, 'model.aliases')]).toEqual([false, {}]);
  await Promise.all([front.close(), moved.close()]);
});

test('nothing runs in Restricted Mode', async ({ launch, standIn }) => {
  const api = await standIn(clean);
  const editor = await launch({ project: makeProject({}, { from: EXAMPLE }), api, restricted: true });
  await editor.open('src/cart.js');
  await review(editor);
  await expect(
    editor.notification('Restricted Mode').getByRole('button', { name: 'Manage Workspace Trust' }),
  ).toBeVisible();
  expect(api.requests).toEqual([]);
});

test('a newcomer with no folder open takes the tour, enters a key, and reviews apart from the home folder', async ({
  launch,
  standIn,
}) => {
  const api = await standIn(byTurn(call('Glob', { pattern: '**/*' }), clean()));
  const project = makeProject({ 'a.js': 'let a;\n' }, { home: { 'diary.txt': 'private' } });
  const editor = await launch({ project, api, open: false, env: { ANTHROPIC_API_KEY: 'sk-ant-expired' } });
  // VS Code 1.114 reads the extensions' walkthroughs only once its own is open.
  const openTour = () =>
    expect(async () => {
      await editor.command('workbench.action.openWalkthrough', 'deputy.deputy-subagents#deputy.start');
      await editor.page.getByRole('heading', { name: 'Review some code' }).click({ timeout: 3000 });
    }).toPass({ timeout: 30_000 });
  await openTour();
  await editor.webview('text=code-reviewer');

  await editor.start('deputy.setUpModel');
  await editor.pick('Enter an API key');
  await editor.answer(`sent only to ${api.url}`, KEY);
  await expect(editor.notification('is set up')).toBeVisible();
  await editor.open('a.js');
  await review(editor);
  await expect(editor.notification('no findings')).toBeVisible();
  expect(api.requests.map(systemText).at(-1)).toContain('no-folder');
  expect(JSON.stringify(api.requests)).not.toContain('diary');

  await openChat(editor);
  await editor.start('deputy.newAgent');
  await expect(editor.quickInput).toBeVisible();
  await editor.page.keyboard.press('Escape');

  await editor.clearNotifications();
  await openTour();
  // Opening the chat and starting New Agent finished nothing.
  for (const [step, isDone] of Object.entries({ model: true, review: true, chat: false, write: false })) {
    await expect(editor.page.locator(`[data-done-step-id$="#deputy.${step}"]`)).toBeChecked({ checked: isDone });
  }
  await editor.screenshot('walkthrough');
});

test("VS Code's own models run a review with tools, and answer @deputy", async ({ launch }) => {
  const project = makeProject({}, { from: EXAMPLE });
  const editor = await launch({ project });
  await editor.host(({ vscode, state }, file_path) => {
    const model = {
      id: 'one',
      name: 'Fake One',
      family: 'fake',
      version: '1',
      maxInputTokens: 100_000,
      maxOutputTokens: 4000,
    };
    const models = [{ ...model, capabilities: { toolCalling: true }, isUserSelectable: true, isDefault: true }];
    vscode.lm.registerLanguageModelChatProvider('fake', {
      provideLanguageModelChatInformation: () => models,
      provideTokenCount: async (_model, text) => Math.ceil(JSON.stringify(text).length / 4),
      async provideLanguageModelChatResponse(_model, messages, { tools = [] }, progress) {
        const result = messages.at(-1)?.content.find((part) => part instanceof vscode.LanguageModelToolResultPart);
        state.result ??= result && JSON.stringify(result);
        const findings = [{ file: 'src/cart.js', line: 9, summary: 'Found with no key.', severity: 'low' }];
        const turn = messages.filter(({ role }) => role === vscode.LanguageModelChatMessageRole.Assistant).length + 1;
        if (!tools.some(({ name }) => name === 'ReportFindings'))
          progress.report(new vscode.LanguageModelTextPart(`Answer ${turn}.`));
        else if (result)
          progress.report(new vscode.LanguageModelToolCallPart('second', 'ReportFindings', { findings }));
        else progress.report(new vscode.LanguageModelToolCallPart('first', 'Read', { file_path }));
      },
    });
  }, project.path('package.json'));

  await editor.open('src/cart.js');
  await review(editor);
  await editor.pick("Use VS Code's models");
  await editor.pick('fake/one');
  await expect(editor.page.locator('.review-widget')).toContainText('Found with no key.');
  expect(await editor.host(({ state }) => state.result)).toContain('bookshop');

  await editor.command('workbench.action.chat.open');
  await editor.command('workbench.action.chat.changeModel', { vendor: 'fake', id: 'one', family: 'fake' });
  for (const turn of [1, 2]) {
    await editor.start('workbench.action.chat.open', { query: '@deputy Hello', mode: 'ask' });
    await expect(editor.page.locator('.interactive-response').last()).toContainText(`Answer ${turn}.Open Transcript`);
  }
  await editor.screenshot('participant');
});

test('menus, findings and the chat are in Korean when VS Code is', async ({ context, launch, standIn }) => {
  // A language pack sets this, and needs the marketplace.
  await context.addInitScript('globalThis._VSCODE_NLS_LANGUAGE = "ko"');
  const api = await standIn(() =>
    call('ReportFindings', { findings: [{ file: 'a.js', line: 1, summary: 'Unused.', severity: 'medium' }] }),
  );
  const editor = await launch({ project: makeProject({ 'a.js': 'let a;\n' }), api });
  await editor.contextMenu(editor.row('a.js'), 'code-reviewer로 리뷰');
  await expect(editor.page.locator('.review-widget')).toContainText('보통: Unused.');
  await editor.command('deputy.openChat');
  await editor.webview('text=에이전트에게 일을 맡기세요');
  await editor.screenshot('korean');
});
