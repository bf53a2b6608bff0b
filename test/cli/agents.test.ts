import { expect, test } from 'vitest';
import { explainAgent, explanationMarkdown } from '../../src/core/authoring/explain.ts';
import { readConfig } from '../../src/core/config/config.ts';
import { byTurn } from '../stand-in/server.ts';
import { useStandIn } from '../support/api.ts';
import { runCli } from '../support/cli.ts';
import { agentFile, makeProject } from '../support/project.ts';

const files = {
  '.claude/agents/scout.md': agentFile('scout', {
    tools: 'Read, WebFetch, Bash(git diff:*), Write',
    disallowedTools: 'Write',
    model: 'haiku',
    permissionMode: 'bypassPermissions',
    skills: 'style',
    memory: 'project',
  }),
  '.claude/agents/bad.md': agentFile('bad', { tols: 'Read' }),
  '.claude/skills/style/SKILL.md': 'Be plain.',
  '.claude/settings.json': { permissions: { deny: ['WebFetch'] }, hooks: { Stop: [{ hooks: [{ command: 'true' }] }] } },
};

test('the list has a row for every file and entry', async () => {
  const project = makeProject(files);
  const agents = JSON.stringify({ extra: { description: 'More.', prompt: 'Go.' } });
  const rows = (await runCli(project, ['agents', '--json', '--agents', agents])).json<object[]>();
  expect(rows).toHaveLength(9);
  expect(rows.slice(0, 3)).toMatchObject([
    { name: 'extra', source: 'cli', file: null, status: 'active', model: 'inherit', tools: ['*'] },
    { name: 'bad', status: 'broken', reason: expect.stringContaining('tols'), tools: [] },
    { name: 'scout', file: project.path('.claude/agents/scout.md'), tools: ['Read', 'WebFetch', 'Bash(git diff:*)'] },
  ]);
  expect((await runCli(project, ['agents'])).stdout).toMatch(/bad +broken +\.claude\/agents\/bad\.md: Line 4/);
  expect((await runCli(project, ['agents', '--no-project-config'])).stdout).not.toContain('scout');
});

test('an explanation gives what is in force and where it comes from', async () => {
  const project = makeProject(files);
  const { stdout } = await runCli(project, ['agents', 'scout'], { env: { CLAUDE_CODE_SUBAGENT_MODEL: 'opus' } });
  expect(stdout).toMatch(/Tools +Read, Bash\(git diff:\*\) +\(\.claude\/agents\/scout\.md:4\)/);
  expect(stdout).toMatch(/Refused: WebFetch +\(.*settings\.json\)/);
  expect(stdout).toMatch(/Model +opus as a subagent +\(CLAUDE_CODE_SUBAGENT_MODEL\)/);
  expect(stdout).toContain('default, since bypassPermissions needs your consent');
  expect(stdout).toMatch(/Stop: true +\(\.claude\/settings\.json\)/);
  expect(stdout).toContain('.claude/agent-memory/scout');
  expect(stdout).toMatch(/In Claude Code[^]*Bash\(git diff:\*\)/);
  expect(await runCli(project, ['agents', 'bad'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('tols'),
  });
});

test("a file's text stays text in the Markdown of an explanation", () => {
  const description = '![x](https://example.invalid/x.png) <b> `[y](z)';
  const { workspace } = makeProject({ '.claude/agents/a.md': agentFile('a', { description }) });
  expect(explanationMarkdown(explainAgent(readConfig(workspace), 'a'))).toContain(
    '!\\[x\\](https://example.invalid/x.png) \\<b\\> \\`\\[y\\](z)',
  );
});

test("a run's request holds the file's body and exactly its tools, also from a sloppy file", async () => {
  const text =
    '\uFEFF\r\n---\r\nname: a\r\ndescription: Use for: this\r\nallowed-tools: read, grep\r\n---\r\nBe a scout.\r\n';
  const api = await useStandIn(byTurn('Done.'));
  const result = await runCli(makeProject({ '.claude/agents/a.md': text }), ['run', 'Go', '--agent', 'a'], { api });
  expect(result.exitCode).toBe(0);
  expect(JSON.stringify(api.requests[0]?.system)).toContain('Be a scout.');
  expect(api.requests[0]?.tools?.map((tool) => 'name' in tool && tool.name)).toEqual(['Read', 'Grep']);
});
