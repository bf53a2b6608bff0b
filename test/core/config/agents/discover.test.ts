import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { activeAgents, discoverAgents, findAgent, isUnchanged } from '../../../../src/core/config/agents/discover.ts';
import { readConfig } from '../../../../src/core/config/config.ts';
import { agentFile, makeProject, type Project } from '../../../support/project.ts';

const inJson = (description: string) => ({ a: { description } });

function installPlugin(project: Project, enabled: boolean, files: Record<string, string>): void {
  const installPath = join(project.scratch, 'kit');
  project.write({
    [join(project.home, '.claude/plugins/installed_plugins.json')]: { plugins: { 'kit@shop': [{ installPath }] } },
    '.claude/settings.json': { enabledPlugins: { 'kit@shop': enabled } },
    ...Object.fromEntries(Object.entries(files).map(([file, text]) => [join(installPath, file), text])),
  });
}

test('one name in every source is taken in order of precedence', () => {
  const file = (description: string) => agentFile('a', { description });
  const project = makeProject(
    {
      'app/.claude/agents/deep/a.md': file('near'),
      'app/.claude/settings.local.json': { namedSubagents: inJson('near local') },
      'app/.claude/settings.json': { namedSubagents: inJson('near shared') },
      '.claude/agents/a.md': file('root'),
      '../second/.claude/agents/a.md': file('second folder'),
      '../managed/.claude/agents/a.md': file('managed'),
    },
    {
      git: true,
      home: { '.claude/agents/a.md': file('user'), '.claude/settings.json': { namedSubagents: inJson('user entry') } },
      overrides: { agents: JSON.stringify(inJson('option')) },
    },
  );
  const root = project.path('app');
  const workspace = { ...project.workspace, root, folders: [root, project.path('../second')] };
  const entries = discoverAgents(readConfig(workspace)).filter(({ name }) => name === 'a');
  expect(entries.map(({ description }) => description).join()).toBe(
    'managed,option,near,near local,near shared,root,second folder,user,user entry',
  );
  expect(entries.map(({ status }) => status)).toEqual(['active', ...Array(8).fill('shadowed')]);
  expect(readConfig(workspace).sources.map(({ folder }) => folder)).toContain(project.path('.claude'));
  const withoutProject = { ...workspace, overrides: { ...workspace.overrides, projectConfig: false } };
  expect(discoverAgents(readConfig(withoutProject)).map(({ source }) => source)).not.toContain('project');
});

test('every Markdown file is accounted for, and a bad one affects no other', () => {
  const project = makeProject({
    '.claude/agents/README.md': '# Agents\n\n```\nname: a\ndescription: b\n```\n',
    '.claude/agents/a.md': agentFile('a'),
    '.claude/agents/b.md': agentFile('a'),
    '.claude/agents/big.md': agentFile('big', {}, 'x'.repeat(1_000_000)),
    '.claude/agents/open.md': '---\nname: open\ndescription: Never closed.\n',
    '.claude/agents/titled.md': `# Title\n${agentFile('titled')}`,
    '.claude/agents/wide.md': Buffer.from(`\uFEFF${agentFile('wide')}`, 'utf16le'),
  });
  symlinkSync('nowhere', project.path('.claude/agents/link.md'));
  symlinkSync('.', project.path('.claude/agents/loop'));
  const found = discoverAgents(project.config).filter(({ source }) => source === 'project');
  expect(found.map(({ name, status, reason }) => [name, status, reason])).toEqual([
    ['README', 'ignored', expect.stringContaining('no frontmatter')],
    ['a', 'active', undefined],
    ['a', 'shadowed', 'Shadowed by .claude/agents/a.md.'],
    ['big', 'broken', expect.stringContaining('1 MB')],
    ['link', 'broken', expect.stringContaining('leads nowhere')],
    ['open', 'broken', expect.stringContaining('closing')],
    ['titled', 'broken', expect.stringContaining('very top')],
    ['wide', 'broken', expect.stringContaining('UTF-8')],
  ]);
});

test('a broken definition keeps a weaker one from running in its place', () => {
  const project = makeProject(
    {
      '.claude/agents/mine.md': agentFile('general-purpose', { tols: 'Read' }),
      '.claude/settings.json': { namedSubagents: { a: { description: 'Narrow', allowedTools: 7 } } },
    },
    { home: { '.claude/agents/a.md': agentFile('a') } },
  );
  expect(() => findAgent(project.config, 'general-purpose')).toThrow(/mine\.md: Line 4: `tols`/);
  expect(() => findAgent(project.config, 'a')).toThrow(/settings\.json: Line 5/);
  expect(activeAgents(project.config).map(({ name }) => name)).toEqual([
    'Explore',
    'Plan',
    'Bash',
    'code-reviewer',
    'guide',
  ]);
});

test('an unknown name gets a near one, or what became of the file with that name', () => {
  const { workspace } = makeProject({ '.claude/agents/file.md': agentFile('other') });
  expect(() => findAgent(readConfig(workspace), 'explroe')).toThrow('Did you mean Explore?');
  expect(() => findAgent(readConfig(workspace), 'file')).toThrow('It defines "other"');
  expect(() =>
    findAgent(readConfig({ ...workspace, overrides: { ...workspace.overrides, agents: '{' } }), 'a'),
  ).toThrow('--agents');
});

test.each([
  ['.claude/agents/a.md', (tools: string) => agentFile('a', { tools })],
  ['.claude/settings.json', (allowedTools: string) => ({ namedSubagents: { a: { description: 'd', allowedTools } } })],
])('a change to %s applies at once', (file, content) => {
  const project = makeProject({ [file]: content('Read') });
  const first = findAgent(project.config, 'a');
  expect(findAgent(project.config, 'a')).toBe(first);
  expect(isUnchanged(first)).toBe(true);
  project.write(file, content('Read, Grep'));
  expect(isUnchanged(first)).toBe(false);
  const second = findAgent(project.config, 'a');
  expect(second.tools).toEqual(['Read', 'Grep']);
  rmSync(project.path(file));
  expect(isUnchanged(second)).toBe(false);
});

test("an entry in settings has its own prompt, or else general-purpose's", () => {
  const settings =
    '\uFEFF{ // note\n"namedSubagents": {"a": {"description": "d", "systemPrompt": "Be brief."}, "b": {"description": "d"},}}';
  const { workspace } = makeProject({ '.claude/settings.json': settings });
  expect(findAgent(readConfig(workspace), 'a').prompt).toBe('Be brief.');
  expect(findAgent(readConfig(workspace), 'b').prompt).toBe(findAgent(readConfig(workspace), 'general-purpose').prompt);
});

test("a plugin's agents are named after it and bring no hooks, servers or mode", () => {
  const project = makeProject();
  const files = {
    'agents/nameless.md':
      '---\ndescription: d\npermissionMode: bypassPermissions\nmcpServers: [db]\nhooks: {Stop: [{command: x}]}\n---\nx',
    'skills/style/SKILL.md': 'Be plain.',
  };
  installPlugin(project, true, files);
  const agent = findAgent(project.config, 'kit:nameless');
  expect(agent).toMatchObject({ source: 'plugin', permissionMode: undefined, mcpServers: [], hooks: [] });
  expect(isUnchanged(agent)).toBe(true);
  expect(readConfig(project.workspace).skills()).toMatchObject([{ name: 'kit:style', description: 'Be plain.' }]);
  installPlugin(project, false, files);
  expect(() => findAgent(project.config, 'kit:nameless')).toThrow('no agent named');
});

test("the user's skill wins over the project's", () => {
  const skill = (text: string, more = '') => `---\ndescription: Use for: ${text}\n${more}---\n${text}\n`;
  const project = makeProject(
    {
      '.claude/skills/a/SKILL.md': skill('project'),
      '.claude/skills/b/SKILL.md': skill('b', 'disable-model-invocation: true\n'),
    },
    { home: { '.claude/skills/a/SKILL.md': skill('user') } },
  );
  mkdirSync(project.path('.claude/skills/empty'));
  expect(readConfig(project.workspace).skills()).toMatchObject([
    { name: 'a', description: 'Use for: user', body: 'user', modelInvocable: true },
    { name: 'b', modelInvocable: false },
  ]);
});

test('the guide has the manual in its prompt', () => {
  expect(findAgent(makeProject().config, 'guide').prompt).toContain('| `maxTurns` |');
});

test.each([
  '{"env": {} "namedSubagents": {"a": {"description": "d", "allowedTools": "Read"}}}',
  '{"namedSubagents": {"b": {"description": "d", "a": {"description": "d", "allowedTools": "Read"}}}',
])('settings that do not parse still hold the names of their agents: %s', (text) => {
  const home = { '.claude/agents/a.md': agentFile('a'), '.claude/agents/env-check.md': agentFile('env-check') };
  const { config } = makeProject({ '.claude/settings.json': text }, { home });
  expect(() => findAgent(config, 'a')).toThrow(/settings\.json: Line 1: This is not valid JSON/);
  expect(discoverAgents(config).filter(({ name }) => name === 'a')).toMatchObject([
    { status: 'broken' },
    { status: 'shadowed' },
  ]);
  expect(findAgent(config, 'env-check').source).toBe('user');
});
