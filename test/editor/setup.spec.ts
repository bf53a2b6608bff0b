import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { byTurn, call, KEY, systemText } from '../stand-in/server.ts';
import { type Editor, expect, test } from '../support/editor.ts';
import { EXAMPLE, makeProject } from '../support/project.ts';

const clean = () => call('ReportFindings', { findings: [] });

async function review(editor: Editor): Promise<void> {
  await editor.clearNotifications();
  await editor.start('deputy.review');
}

async function enterServer(editor: Editor, url: string, key: string, model = ''): Promise<void> {
  await editor.pick('Use another server');
  await editor.answer("The server's address", url);
  await editor.answer('The key for', key);
  await editor.answer("The server's model", model);
}

test('each fault of the set-up names the next step, and a key goes to its own server alone', async ({
  launch,
  standIn,
}) => {
  const api = await standIn(clean);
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

  await test.step('a wrong key', async () => {
    await review(editor);
    await enterServer(editor, `${api.url}/v1/`, 'sk-ant-wrong');
    await expect(editor.notification('refused the API key')).toBeVisible();
    await editor.screenshot('wrong-key');
    await editor.notification('refused the API key').getByRole('button', { name: 'Set Up Model' }).click();
    await enterServer(editor, api.url, ` ${KEY} `);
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
    await expect(editor.notification('no findings (cost unknown)')).toBeVisible();
    expect(JSON.stringify(other.exchanges.map(({ headers }) => headers))).not.toContain(KEY);
  });

  await test.step('an unreachable server', async () => {
    const stopped = await standIn(clean);
    await stopped.close();
    await editor.configure('deputy.model.url', stopped.url);
    await review(editor);
    await expect(editor.notification(/Cannot reach .* Start the server/)).toBeVisible();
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

test('a newcomer with no folder open enters a key, reviews apart from the home folder, and takes the tour', async ({
  launch,
  standIn,
}) => {
  const api = await standIn(byTurn(call('Glob', { pattern: '**/*' }), clean()));
  const project = makeProject({ 'a.js': 'let a;\n' }, { home: { 'diary.txt': 'private' } });
  const editor = await launch({ project, api, open: false, env: { ANTHROPIC_API_KEY: 'sk-ant-expired' } });
  await editor.start('deputy.setUpModel');
  await editor.pick('Enter an API key');
  await editor.answer(`sent only to ${api.url}`, KEY);
  await expect(editor.notification('is set up')).toBeVisible();
  await editor.open('a.js');
  await review(editor);
  await expect(editor.notification('no findings')).toBeVisible();
  expect(api.requests.map(systemText)[0]).toContain('no-folder');
  expect(JSON.stringify(api.requests)).not.toContain('diary');

  await editor.clearNotifications();
  // VS Code 1.114 reads the extensions' walkthroughs only once its own is open.
  await expect(async () => {
    await editor.command('workbench.action.openWalkthrough', 'deputy.deputy-subagents#deputy.start');
    await editor.page.getByRole('heading', { name: 'Review some code' }).click({ timeout: 3000 });
  }).toPass({ timeout: 30_000 });
  await editor.webview('text=code-reviewer');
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
        const findings = [{ file: 'src/cart.js', line: 9, summary: 'Found with no key.' }];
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
  await editor.pick('Fake One');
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
    call('ReportFindings', { findings: [{ file: 'a.js', line: 1, summary: 'Unused.' }] }),
  );
  const editor = await launch({ project: makeProject({ 'a.js': 'let a;\n' }), api });
  await editor.contextMenu(editor.row('a.js'), 'code-reviewer로 리뷰');
  await expect(editor.page.locator('.review-widget')).toContainText('보통: Unused.');
  await editor.command('deputy.openChat');
  await editor.webview('text=에이전트에게 일을 맡기세요');
  await editor.screenshot('korean');
});
