import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findAgent } from '../../../src/core/config/agents/discover.ts';
import { untrustedFeatures } from '../../../src/core/config/trust.ts';
import { lastResults, systemText, taskText } from '../../stand-in/request.ts';
import { byTurn, call, delegate } from '../../stand-in/script.ts';
import { useEngine } from '../../support/engine.ts';
import { hookOn, installPlugin } from '../../support/plugin.ts';
import { agentFile, type Files, makeProject } from '../../support/project.ts';

const MANIFEST = '.claude-plugin/plugin.json';
const GUARD = '#!/bin/bash\ngrep -q "rm -rf" && { echo "No rm -rf" >&2; exit 2; }\nexit 0\n';
const guard = hookOn('PreToolUse', '${CLAUDE_PLUGIN_ROOT}/guard.sh', 'Bash');

test.each([
  ['the usual file', { 'hooks/hooks.json': { description: 'Guards', hooks: guard } }],
  ['a file without the hooks key', { 'hooks/hooks.json': guard }],
  ['a file that the manifest names', { [MANIFEST]: { name: 'k', hooks: './my.json' }, 'my.json': { hooks: guard } }],
  ...['Ｂａｓｈ', 'Bash.'].map((matcher): [string, Files] => [
    `a file with the matcher ${matcher}`,
    { 'hooks/hooks.json': hookOn('PreToolUse', '${CLAUDE_PLUGIN_ROOT}/guard.sh', matcher) },
  ]),
  ['the manifest', { [MANIFEST]: { name: 'k', hooks: guard } }],
])("a plugin's guard in %s refuses a call, from a folder with a space in its name", async (_where, files) => {
  const project = makeProject({ 'data/keep.txt': 'x' });
  installPlugin(project, "bob's kit", { ...files, 'guard.sh': GUARD });
  const { run, api } = await useEngine(project, byTurn(call('Bash', { command: 'rm -rf data' }), 'Done.'), {
    answer: () => ({ kind: 'permission', choice: 'once' }),
  });
  await run('Clean up.');
  expect(api.requests.flatMap(lastResults)).toMatchObject([{ text: 'A hook refused this call: No rm -rf' }]);
  expect(existsSync(project.path('data/keep.txt'))).toBe(true);
});

test.each([
  [{ 'hooks/hooks.json': '{"hooks": ' }],
  [{ 'hooks/hooks.json': { hooks: { PreToolUse: [{ hooks: [{ type: 'command' }] }] } } }],
  [{ 'hooks/hooks.json': { hook: guard } }],
  [{ [MANIFEST]: { name: 'kit', hooks: './gone.json' } }],
  [{ [MANIFEST]: '{"name": ' }],
])('nothing runs while a plugin may have lost a guard: %j', (files) => {
  const project = makeProject();
  installPlugin(project, 'kit', files);
  expect(() => project.config.settings()).toThrow('kit@market is switched off in enabledPlugins');
  installPlugin(project, 'kit', files, false);
  expect(project.config.settings().hooks).toEqual([]);
});

test('two plugins with the same command each run their own, with their variables however they are quoted', async () => {
  const project = makeProject();
  const command = `echo "$(cat "\${CLAUDE_PLUGIN_ROOT}/word")" "$(cat '\${CLAUDE_PLUGIN_ROOT}/word')" $CLAUDE_PLUGIN_OPTION_TONE; touch $CLAUDE_PLUGIN_DATA/ran`;
  for (const word of ['one', 'two too']) {
    const manifest = { name: word, userConfig: { tone: { default: 'dry' } } };
    installPlugin(project, word, { word, [MANIFEST]: manifest, 'hooks/hooks.json': hookOn('SessionStart', command) });
  }
  const { run, api } = await useEngine(project, byTurn('Hello.'));
  await run('Hi.');
  expect(taskText(api.requests[0])).toContain('one one dry\ntwo too two too dry');
  expect(existsSync(join(project.home, '.claude/plugins/data/two-too-market/ran'))).toBe(true);
});

test("a plugin's programs are on the PATH, and its files can be read", async () => {
  const project = makeProject({}, { overrides: { allow: ['Bash(greet)'] } });
  const root = installPlugin(project, 'kit', { 'bin/greet': '#!/bin/bash\necho hello', 'notes.md': 'Notes' });
  const steps = [call('Bash', { command: 'greet' }), call('Read', { file_path: join(root, 'notes.md') }), 'Done.'];
  const { run, api } = await useEngine(project, byTurn(...steps));
  await run('Go.');
  expect(api.requests.flatMap(lastResults).map(({ text }) => text.trim())).toEqual(['hello', '1\tNotes']);
});

test('the manifest replaces the agents and commands, adds skills, and brings servers', () => {
  const project = makeProject();
  const root = installPlugin(project, 'kit', {
    [MANIFEST]: {
      name: 'kit',
      agents: ['./team', './solo.md', '../outside'],
      commands: './cmd',
      skills: ['./extra/one'],
      mcpServers: { inline: { url: 'http://127.0.0.1/${user_config.path}' } },
      userConfig: { path: { default: 'mcp' } },
    },
    '.mcp.json': { db: { command: '${CLAUDE_PLUGIN_ROOT}/db', args: ['${TOKEN}'] } },
    'agents/old.md': agentFile('old'),
    '../outside/far.md': agentFile('far'),
    'team/sub/deep.md': agentFile('deep', {}, 'See ${CLAUDE_PLUGIN_ROOT}/notes.md'),
    'solo.md': agentFile('solo'),
    'commands/old.md': 'Old.',
    'cmd/git/say.md': 'Say.',
    'skills/usual/SKILL.md': 'Usual.',
    'extra/one/SKILL.md': 'One.',
  });
  const { config } = project;
  expect([...config.agentsByName().keys()].filter((name) => name.includes(':'))).toEqual(['kit:sub:deep', 'kit:solo']);
  for (const name of ['deep', 'kit:deep']) expect(findAgent(config, name).prompt).toBe(`See ${root}/notes.md`);
  expect(config.skills().map(({ name }) => name)).toEqual(['kit:usual', 'kit:one', 'kit:git:say']);
  expect(Object.fromEntries(config.servers().byName)).toMatchObject({
    'plugin:kit:db': { config: { command: `${root}/db`, args: ['${TOKEN}'], env: { CLAUDE_PLUGIN_ROOT: root } } },
    'plugin:kit:inline': { config: { url: 'http://127.0.0.1/mcp' }, fromProject: false },
  });
});

test('a local marketplace holds the plugin itself, and its entry can be the manifest', () => {
  const project = makeProject();
  installPlugin(project, 'kit', { 'skills/stale/SKILL.md': 'Stale.' });
  const market = join(project.scratch, 'market');
  project.write({
    [join(project.home, '.claude/plugins/known_marketplaces.json')]: {
      market: { source: { source: 'directory' }, installLocation: market },
    },
    [join(market, '.claude-plugin/marketplace.json')]: {
      plugins: [{ name: 'kit', source: './', strict: false, skills: ['./skills/mine'], hooks: guard }],
    },
    [join(market, 'skills/mine/SKILL.md')]: 'Mine.',
    [join(market, 'skills/theirs/SKILL.md')]: 'Theirs.',
  });
  expect(project.config.skills().map(({ name }) => name)).toEqual(['kit:mine']);
  expect(project.config.settings().hooks).toMatchObject([{ plugin: { variables: { CLAUDE_PLUGIN_ROOT: market } } }]);
});

test('a short name starts the only agent that has it, under the rules for either name', async () => {
  const project = makeProject({ '.claude/settings.json': { permissions: { deny: ['Agent(kit:a)', 'Agent(b)'] } } });
  const agents = (...names: string[]) => Object.fromEntries(names.map((n) => [`agents/${n}.md`, agentFile(n)]));
  installPlugin(project, 'kit', agents('a', 'b', 'c', 'twin'));
  installPlugin(project, 'other', agents('twin'));
  const lead = byTurn(...['a', 'kit:b', 'twin', 'c'].map((name) => delegate(name, 'Work.')), 'Done.');
  const { run, api } = await useEngine(project, (r) => (systemText(r).startsWith('You are c') ? 'Worked.' : lead(r)));
  expect((await run('Go.')).children).toMatchObject([{ agent: 'kit:c' }]);
  expect(api.requests.flatMap(lastResults)[2].text).toContain('can mean kit:twin or other:twin');
});

test("a plugin's own repository runs in place, and what a project does to plugins needs trust", () => {
  const project = makeProject({
    [MANIFEST]: { name: 'kit' },
    'hooks/hooks.json': { hooks: guard },
    'commands/ship.md': 'Ship.',
    '.claude/settings.json': { enabledPlugins: { 'on@market': false, 'off@market': true, 'absent@market': true } },
  });
  installPlugin(project, 'kit', { 'commands/stale.md': 'Stale.' });
  installPlugin(project, 'on', { 'hooks/hooks.json': guard });
  installPlugin(project, 'off', { '.mcp.json': { db: { command: 'db' } } }, false);
  installPlugin(project, 'mine', { 'hooks/hooks.json': guard });
  expect(project.config.skills().map(({ name }) => name)).toEqual(['kit:ship']);
  expect(untrustedFeatures(project.config)).toEqual([
    'hooks in hooks/hooks.json: PreToolUse (${CLAUDE_PLUGIN_ROOT}/guard.sh)',
    expect.stringContaining('plugin:off:db (db)'),
    'plugins switched off in .claude/settings.json: on@market',
  ]);
  expect(project.config.missingPlugins).toEqual([expect.stringContaining('absent@market is switched on, but')]);
});
