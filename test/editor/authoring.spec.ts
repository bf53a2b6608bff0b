import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { type Editor, expect, test } from '../support/editor.ts';
import { makeProject } from '../support/project.ts';

const agent = (name: string, lines = '') =>
  `---\nname: ${name}\ndescription: Tidies imports. Use after moving files.\n${lines}\n---\n\nTidy the imports.\n`;

const activeText = (editor: Editor) => editor.host(({ vscode }) => vscode.window.activeTextEditor?.document.getText());

const problems = (editor: Editor) =>
  editor.host(({ vscode }) => {
    const { document } = vscode.window.activeTextEditor!;
    return vscode.languages
      .getDiagnostics(document.uri)
      .filter(({ source, severity }) => source === 'deputy' && severity <= vscode.DiagnosticSeverity.Warning)
      .map(({ range }) => document.getText(range));
  });

/** Puts the cursor inside the first occurrence of a text, and the keyboard in the editor. */
async function goTo(editor: Editor, text: string, offset = 1): Promise<void> {
  await editor.host(
    ({ vscode }, it) => {
      const shown = vscode.window.activeTextEditor!;
      const position = shown.document.positionAt(shown.document.getText().indexOf(it.text) + it.offset);
      shown.selection = new vscode.Selection(position, position);
    },
    { text, offset },
  );
  await editor.command('workbench.action.focusActiveEditorGroup');
}

async function accept(editor: Editor, typed: string, suggestion: string): Promise<void> {
  await editor.page.keyboard.type(typed, { delay: 60 });
  await expect(editor.page.locator('.suggest-widget.visible .monaco-list-row.focused')).toContainText(suggestion);
  await editor.page.keyboard.press('Tab');
}

async function serverPid(editor: Editor): Promise<string | undefined> {
  const host = await editor.host(() => process.pid);
  const processes = execFileSync('ps', ['-A', '-ww', '-o', 'ppid=,pid=,args='], { encoding: 'utf8' });
  return new RegExp(`^ *${host} +(\\d+) .*language-server`, 'm').exec(processes)?.[1];
}

test('completes, checks and fixes agent files in Restricted Mode, with no key', async ({ launch }) => {
  const project = makeProject({
    'README.md': '# Shop\n',
    '.claude/agents/top.md': agent('top'),
    '.claude/agents/team/deep.md': agent('deep'),
  });
  const editor = await launch({ project, restricted: true, settings: { 'workbench.colorTheme': 'Dark Modern' } });
  const { keyboard } = editor.page;
  await editor.open('README.md');
  await editor.command('deputy.agents.focus');
  await expect(editor.row(/^deep/)).toBeVisible();
  await editor.command('workbench.action.closeSidebar');
  expect(await serverPid(editor)).toBeUndefined();

  for (const [file, name] of [
    ['top.md', 'top'],
    ['team/deep.md', 'deep'],
  ] as const) {
    await test.step(file, async () => {
      await editor.open(`.claude/agents/${file}`);
      await expect(editor.page.locator('.codelens-decoration').filter({ hasText: 'Explain' })).toBeVisible();
      await goTo(editor, '\n\n---');
      await accept(editor, 'isol', 'isolation');
      await accept(editor, '', 'worktree');
      await keyboard.press('Enter');
      await accept(editor, 'too', 'tools');
      await accept(editor, 'Rea', 'Read');
      await keyboard.type(', ');
      await expect(editor.page.locator('.suggest-widget.visible')).toContainText('Glob');
      await keyboard.type('Grpe');
      await keyboard.press('Escape');
      await expect.poll(() => problems(editor)).toEqual(['Grpe']);

      await editor.start('editor.action.quickFix');
      await expect(editor.page.locator('.action-widget .focused')).toContainText('Change to Grep');
      await keyboard.press('Enter');
      await expect.poll(() => activeText(editor)).toBe(agent(name, 'isolation: worktree\ntools: Read, Grep'));
      await expect.poll(() => problems(editor)).toEqual([]);
    });
  }
  expect(await serverPid(editor)).toBeDefined();

  await test.step('a hook is written out, and its script is followed on disk', async () => {
    await goTo(editor, 'Grep', 4);
    await editor.command('hideSuggestWidget');
    await keyboard.press('Enter');
    await accept(editor, 'hoo', 'hooks');
    await accept(editor, '', 'PreToolUse');
    await keyboard.press('Tab');
    await keyboard.type('./scripts/guard.sh');
    const hook =
      'hooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks:\n        - type: command\n          command: ./';
    await expect.poll(() => activeText(editor)).toContain(hook);
    await expect.poll(() => problems(editor)).toContain('./scripts/guard.sh');
    project.write('scripts/guard.sh', '#!/bin/sh\n');
    await expect.poll(() => problems(editor)).not.toContain('./scripts/guard.sh');

    await goTo(editor, 'worktree');
    await editor.command('editor.action.showHover');
    await expect(editor.page.locator('.monaco-hover:visible')).toContainText('A git worktree of its own');
    await editor.screenshot('authoring-hover');
    await goTo(editor, 'guard.sh');
    await editor.command('editor.action.revealDefinition');
    await expect.poll(() => activeText(editor)).toBe('#!/bin/sh\n');
  });

  await test.step('nothing runs', async () => {
    await editor.command('deputy.runAgent', 'top');
    await expect(editor.notification('Restricted Mode')).toBeVisible();
  });
});

test('completes an entry of namedSubagents and converts it to a file, in a server that has no key', async ({
  launch,
  standIn,
}) => {
  const entry =
    '"description": "Keeps notes. Use after a meeting.", "allowedTools": ["Read"], "systemPrompt": "Note it."';
  const project = makeProject({
    '.claude/settings.json': `{\n  // Ours\n  "env": {},\n  "namedSubagents": {\n    "notes": { ${entry} }\n  }\n}\n`,
  });
  const editor = await launch({ project, api: await standIn(() => 'Unused.') });
  await editor.open('.claude/settings.json');
  const suggestions = () =>
    editor.host(async ({ vscode }) => {
      const { uri } = vscode.window.activeTextEditor!.document;
      const command = 'vscode.executeCompletionItemProvider';
      return JSON.stringify(await vscode.commands.executeCommand(command, uri, new vscode.Position(4, 14)));
    });
  await expect.poll(suggestions).toContain('permissionMode');

  await editor.page.locator('.codelens-decoration a').filter({ hasText: 'Convert to Agent File' }).click();
  await expect.poll(() => project.read('.claude/settings.json')).not.toContain('namedSubagents');
  expect(project.read('.claude/settings.json')).toContain('// Ours');
  expect(project.read('.claude/agents/notes.md')).toBe(
    '---\nname: notes\ndescription: Keeps notes. Use after a meeting.\ntools: Read\n---\n\nNote it.\n',
  );

  expect(await editor.host(() => 'ANTHROPIC_API_KEY' in process.env)).toBe(true);
  const variables = readFileSync(`/proc/${await serverPid(editor)}/environ`, 'utf8');
  expect(variables).toContain(`HOME=${project.home}`);
  expect(variables).not.toContain('ANTHROPIC_');
});
