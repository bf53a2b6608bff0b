import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/editor.ts';
import { agentFile, makeProject } from '../support/project.ts';

test("Open in Claude Code starts the user's own program as that agent, with no model set up", async ({ launch }) => {
  const project = makeProject({ '.claude/agents/fixer.md': agentFile('fixer') });
  const editor = await launch({ project, env: { PATH: '/usr/bin:/bin' } });
  await editor.start('deputy.openInClaudeCode', 'fixer');
  await expect(editor.notification('Claude Code was not found')).toBeVisible();

  const log = join(project.home, 'started');
  project.write(join(project.home, '.local/bin/claude'), `#!/bin/sh\necho "$PWD $*" > '${log}'\nexec cat\n`);
  await editor.start('deputy.openInClaudeCode', 'Explore');
  await expect(editor.notification('loads only agent files')).toBeVisible();
  await editor.start('deputy.openInClaudeCode');
  await editor.pick('fixer');
  await expect.poll(() => existsSync(log) && project.read(log)).toBe(`${project.dir} --agent fixer\n`);
  await expect(editor.page.locator('.part.panel')).toContainText('Claude Code: fixer');
});
