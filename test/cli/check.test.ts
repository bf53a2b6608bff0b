import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { agentFile, makeProject } from '../support/project.ts';

const sloppy =
  '---\nname: scout\ndescription: Finds things in the code.\nallowed-tools: read, Grpe # mine\n---\nLook.\n';

test('only an error gives exit status 1', async () => {
  const project = makeProject({
    '.claude/agents/a.md': agentFile('a', { tools: 'Read, Grpe', description: 'Finds things in the code.' }),
  });
  const warned = await runCli(project, ['check', '--json']);
  expect(warned.exitCode).toBe(0);
  expect(warned.json()).toEqual([
    {
      file: '.claude/agents/a.md',
      line: 4,
      column: 15,
      severity: 'warning',
      code: 'unknown-tool',
      message: expect.any(String),
    },
  ]);
  project.write('.claude/settings.json', { namedSubagents: { b: {} } });
  const failed = await runCli(project, ['check']);
  expect(failed).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('.claude/settings.json:3:6: error') });
  expect((await runCli(project, ['check', 'nowhere'])).exitCode).toBe(2);
});

test('--fix makes no guess, and leaves a file alone that it could not write back intact', async () => {
  const latin = Buffer.from(sloppy.replace('scout', 'café'), 'latin1');
  const project = makeProject({ '.claude/agents/a.md': sloppy, '.claude/agents/latin.md': latin });
  const { stdout } = await runCli(project, ['check', '--fix']);
  expect(project.read('.claude/agents/a.md')).toBe(sloppy.replace('allowed-tools: read', 'tools: Read'));
  expect(readFileSync(project.path('.claude/agents/latin.md'))).toEqual(latin);
  expect(stdout).toMatch(/a\.md:4:14: warning: There is no tool named "Grpe"/);
});

test('in a folder, each agent is checked against its own project or plugin, and other Markdown not at all', async () => {
  const agent = (fields: object) => agentFile('scout', { tools: 'Read', skills: 'style', ...fields });
  const project = makeProject({
    'agents/docs/post.md': '---\ntitle: A post\n---\n',
    'agents/app/.claude/agents/a.md': agent({}),
    'agents/app/.claude/skills/style/SKILL.md': 'Be plain.',
    'agents/kit/.claude-plugin/plugin.json': { name: 'kit' },
    'agents/kit/agents/a.md': agent({ permissionMode: 'plan' }),
    'agents/kit/skills/style/SKILL.md': 'Be plain.',
  });
  expect((await runCli(project, ['check', '.', '--json'], { cwd: 'agents' })).json()).toMatchObject([
    { file: 'kit/agents/a.md', code: 'plugin-ignores' },
  ]);
});
