import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { call } from '../stand-in/server.ts';
import { type Editor, expect, test } from '../support/editor.ts';
import { agentFile, makeProject } from '../support/project.ts';

const row = (editor: Editor, text: string | RegExp) =>
  editor.page.getByRole('tree', { name: 'Agents' }).getByRole('treeitem').filter({ hasText: text });

/** Gives the view the whole side bar, since a tree draws only the rows that fit. */
async function showAgents(editor: Editor): Promise<void> {
  await editor.command('deputy.agents.focus');
  const others = editor.page.locator('.sidebar .pane-header.expanded').filter({ hasNotText: 'Agents' });
  await expect(others.first()).toBeVisible();
  for (let left = await others.count(); left > 0; left--) await others.first().locator('.title').click();
}

/** An editor that is still opening would take the focus from the next menu. Its CodeLens comes last. */
async function opened(editor: Editor, file: string): Promise<void> {
  await expect(editor.page.locator('.tab.active')).toContainText(file);
  await expect(editor.page.locator('.codelens-decoration').filter({ hasText: 'Explain' })).toBeVisible();
}

async function confirmTools(editor: Editor): Promise<void> {
  await expect(editor.quickInput).toContainText('2/5');
  await editor.quickInput.getByRole('button', { name: 'OK' }).click();
  await expect(editor.quickInput).toContainText('3/5');
}

test('the tree accounts for every file, follows the disk and manages agents, in Restricted Mode', async ({
  launch,
}) => {
  const project = makeProject({
    '.claude/agents/README.md': '# Our agents\n',
    '.claude/agents/helper.md': agentFile('helper', { model: 'haiku', color: 'orange', tools: 'Read, Grep' }),
    '.claude/agents/team/faulty.md': agentFile('faulty', { permissionMode: 'sometimes' }),
    '../second/.claude/agents/other.md': agentFile('other', { color: 'pink', isolation: 'worktree' }),
    '../both.code-workspace': { folders: [{ path: 'project' }, { path: 'second' }] },
  });
  const user = (file: string) => join(project.home, '.claude', file);
  const editor = await launch({ project, restricted: true, open: project.path('../both.code-workspace') });
  await showAgents(editor);

  await expect(row(editor, /^helper/)).toContainText('haiku');
  await expect(row(editor, 'faulty')).toContainText('Broken. Line 4');
  await expect(row(editor, 'README.md')).toContainText('Ignored');
  await expect(row(editor, /^Project/)).toHaveText(['Projectproject', 'Projectsecond']);
  await expect(row(editor, /^other/)).toContainText('worktree');

  // The rows can still move under the mouse, as when the banner of Restricted Mode arrives.
  await expect(async () => {
    await editor.page.mouse.move(0, 0);
    await row(editor, /^helper/).hover();
    await expect(editor.page.locator('.monaco-hover:visible')).toContainText('Tools: Read, Grep', { timeout: 5000 });
  }).toPass();

  await test.step('folders that did not exist are noticed', async () => {
    project.write(user('agents/helper.md'), agentFile('helper'));
    await expect(row(editor, 'Shadowed by .claude/agents/helper.md')).toBeVisible();
    const installPath = user('plugins/cache/kit');
    project.write({
      [join(installPath, 'agents/first.md')]: agentFile('first'),
      [user('plugins/installed_plugins.json')]: {
        version: 2,
        plugins: { 'kit@shop': [{ scope: 'user', installPath }] },
      },
      [user('settings.json')]: { enabledPlugins: { 'kit@shop': true } },
    });
    await expect(row(editor, 'kit:first')).toBeVisible();
    await editor.theme('dark');
    await editor.screenshot('agents-tree');
    project.write(join(installPath, 'agents/first.md'), agentFile('first', { model: 'opus' }));
    await expect(row(editor, 'kit:first')).toContainText('opus');
    rmSync(user('agents'), { recursive: true });
    await expect(row(editor, 'Shadowed')).toHaveCount(0);
    project.write('.claude/agents/team/faulty.md', agentFile('faulty', { model: 'fable' }));
    await expect(row(editor, 'faulty')).toContainText('fable');
  });

  await test.step('the explanation follows the file', async () => {
    await editor.contextMenu(row(editor, /^helper/), 'Explain Agent');
    const page = async () => (await editor.webview('.markdown-body h1')).locator('body').innerText();
    await expect.poll(page).toContain('Grep');
    await editor.screenshot('agents-explain');
    project.write('.claude/agents/helper.md', agentFile('helper', { tools: 'WebSearch' }));
    await expect.poll(page).toContain('WebSearch');
    await editor.command('workbench.action.closeAllEditors');
  });

  await test.step('copies never replace a file', async () => {
    await editor.contextMenu(row(editor, /^helper/), 'Duplicate Agent');
    await editor.answer('Name the agent', 'faulty');
    await expect(editor.quickInput).toContainText('already an agent of that name');
    await editor.answer('Duplicate', '../README');
    await expect(row(editor, '../README')).toBeVisible();
    await opened(editor, 'README-2.md');
    expect(project.read('.claude/agents/README.md')).toBe('# Our agents\n');
    expect(project.read('.claude/agents/README-2.md')).toContain('WebSearch');

    await editor.contextMenu(row(editor, 'kit:first'), 'Copy Agent to User');
    await expect(row(editor, /^first/)).toContainText('opus');
    await opened(editor, 'first.md');
    await editor.contextMenu(row(editor, /^first/), 'Copy Agent to Project');
    await editor.pick('second/.claude/agents');
    await expect(row(editor, /^first/).last()).toContainText('Shadowed');
    expect(project.read('../second/.claude/agents/first.md')).toBe(project.read(user('agents/first.md')));
  });

  await test.step('without a trash, deleting asks again', async () => {
    await editor.contextMenu(row(editor, '../README'), 'Delete Agent');
    await editor.press(editor.dialog, 'Move to Trash');
    await expect(editor.dialog).toContainText('for good');
    expect(existsSync(project.path('.claude/agents/README-2.md'))).toBe(true);
    await editor.press(editor.dialog, 'Delete Permanently');
    await expect(row(editor, '../README')).toHaveCount(0);
  });

  await test.step('an entry in the settings can be deleted', async () => {
    project.write('.claude/settings.json', { namedSubagents: { twin: { description: 'A' } }, env: { A: '1' } });
    project.write('.claude/agents/team/twin.md', agentFile('twin'));
    await expect(row(editor, /^twin/)).toHaveText([/team\/twin.md · inherit/, /settings.json · Shadowed/]);
    await editor.screenshot('agents-namesakes');
    await editor.contextMenu(row(editor, /^twin/).last(), 'Delete Agent');
    await editor.press(editor.dialog, 'Delete Entry');
    await expect(row(editor, /^twin/)).toHaveCount(1);
    expect(JSON.parse(project.read('.claude/settings.json'))).toEqual({ env: { A: '1' } });
  });

  await editor.command('deputy.openAgent', 'Explore');
  await expect(editor.page.locator('.editor-instance .view-lines')).toContainText('name: Explore');
});

test('New Agent starts from a template or a draft, and the agent runs', async ({ launch, standIn }) => {
  const draft = {
    name: 'link-checker',
    description: 'Finds dead links in the docs. Use before a release.',
    tools: ['Read', 'Grep'],
    model: 'haiku',
    prompt: 'List each dead link.',
  };
  const api = await standIn((request) => {
    const report = request.tools?.find((tool) => JSON.stringify(tool).includes('"inherit"'));
    return report && 'name' in report ? call(report.name, draft) : 'No dead links.';
  });
  const project = makeProject();
  const editor = await launch({ project, api });
  await showAgents(editor);

  await editor.page.locator('.welcome-view').getByRole('button', { name: 'New Agent' }).click();
  await expect(editor.quickInput).toContainText('researcher');
  await editor.screenshot('agents-new');
  await editor.answer('1/5', 'db-reader');
  await confirmTools(editor);
  await editor.pick('opus');
  await editor.pick('Project');
  await editor.answer('Name the agent', 'orders');
  await expect(row(editor, /^orders/)).toContainText('opus');
  expect(project.read('.claude/agents/orders.md')).toContain('PreToolUse');
  expect(api.requests).toEqual([]);
  await opened(editor, 'orders.md');

  await editor.start('deputy.newAgent');
  await editor.pick('Describe the job');
  await editor.answer('What should the agent do', 'Find dead links');
  await expect(editor.quickInput).toContainText('2/5');
  await editor.page.keyboard.press('Escape');
  await editor.start('deputy.newAgent');
  await editor.pick('Continue with link-checker');
  await confirmTools(editor);
  await editor.screenshot('agents-back');
  await editor.quickInput.getByRole('button', { name: /^Back/ }).click();
  await confirmTools(editor);
  await editor.pick('haiku');
  await editor.pick('User');
  await expect(editor.quickInput.locator('.quick-input-box input')).toHaveValue('link-checker');
  await editor.page.keyboard.press('Enter');
  await expect(row(editor, /^link-checker/)).toContainText('haiku');
  expect(project.read(join(project.home, '.claude/agents/link-checker.md'))).toContain('tools: Read, Grep\n');
  expect(api.requests).toHaveLength(1);
  expect(JSON.stringify(api.requests[0]?.messages)).toContain('Find dead links');

  await opened(editor, 'link-checker.md');
  await editor.host(({ vscode }) =>
    vscode.window.activeTextEditor!.edit((edit) => edit.insert(new vscode.Position(99, 0), 'Unsaved words.')),
  );
  await editor.page.locator('.codelens-decoration a').filter({ hasText: 'Run' }).click();
  await editor.answer('What should it do', 'Check the docs');
  await expect.poll(() => api.requests).toHaveLength(2);
  expect(JSON.stringify(api.requests[1]?.system)).toContain('Unsaved words.');
  await editor.webview('text=No dead links.');

  await editor.contextMenu(row(editor, /^orders/), 'Chat as Agent');
  const message = (await editor.webview('textarea:focus')).locator('textarea:focus');
  await message.fill('How many orders?');
  await message.press('Enter');
  await expect.poll(() => api.requests).toHaveLength(3);
  expect(JSON.stringify(api.requests[2]?.system)).toContain('You answer questions from a database');
});
