import { expect, test } from 'vitest';
import { checkSettingsText } from '../../../src/core/authoring/check.ts';
import { launchWarnings } from '../../../src/core/authoring/checks/references.ts';
import { agentFileText, convertNamedSubagent, copyOfAgent } from '../../../src/core/authoring/write.ts';
import { discoverAgents, findAgent } from '../../../src/core/config/agents/discover.ts';
import { readConfig } from '../../../src/core/config/config.ts';
import { agentFile, makeProject } from '../../support/project.ts';
import { faultsOf, meaningOf, problemsOf, withFields } from '../config/agents/read.ts';

const project = makeProject(
  {
    '.mcp.json': { mcpServers: { notes: { command: 'true' } } },
    '.claude/skills/style/SKILL.md': 'Be plain.',
    'ok.sh': '#!/bin/sh\n',
    'plain.sh': 'exit 0\n',
  },
  { home: { '.deputy/providers.json': { local: { api: 'openai-chat', url: 'http://127.0.0.1:1' } } } },
);
const hook = (command: string, matcher = 'Bash') =>
  `hooks:\n  PreToolUse:\n    - matcher: ${matcher}\n      hooks:\n        - type: command\n          command: ${command}`;

test.each([
  ['tools: Read, Grpe # or Grpe', 'unknown-tool', 'Grpe', 'Grep'],
  ['tools:\n  # LS\n  - LS', 'former-tool', 'LS', 'Glob'],
  ['tools: mcp__ntoes__find', 'missing-server', 'mcp__ntoes__find', 'mcp__notes__find'],
  ['tools: Agent(Plan, Explor)', 'missing-agent', 'Explor', 'Explore'],
  ['tools: Bash(ls)\ndisallowedTools: Bash', 'allowed-and-denied', 'Bash', undefined],
  ['tools:', 'empty-list', 'tools', undefined],
  ['model: "sonet"', 'unknown-model', 'sonet', 'sonnet'],
  ['model: claude-3-5-haiku-20241022', 'retired-model', 'claude-3-5-haiku-20241022', 'haiku'],
  ['deputy: { model: locl/qwen }', 'missing-provider', 'locl/qwen', 'local/qwen'],
  ['modle: opus', 'unknown-field', 'modle', 'model'],
  ['readonly: true', 'unknown-field', 'readonly', undefined],
  ['isolation: worktre', 'invalid-value', 'worktre', 'worktree'],
  ['skills: style, styel', 'missing-skill', 'styel', 'style'],
  ['mcpServers: [notes, ntoes]', 'missing-server', 'ntoes', 'notes'],
  ['mcpServers:\n  - db: {args: []}', 'invalid-server', 'db', undefined],
  ['limits:\n  tools: [Read]', 'misplaced-limit', 'tools', undefined],
  ['hooks:\n  PostTooUse: []', 'unknown-hook-event', 'PostTooUse', 'PostToolUse'],
  [hook('./ok.sh', 'Edit|Wrte'), 'hook-matcher', 'Wrte', 'Write'],
  [hook('bash "$CLAUDE_PROJECT_DIR"/gone.sh x'), 'missing-script', '"$CLAUDE_PROJECT_DIR"/gone.sh', undefined],
  [hook('./plain.sh'), 'script-not-executable', './plain.sh', undefined],
  [hook('echo no && exit 1'), 'hook-exit-status', 'exit 1', 'exit 2'],
])('%j is flagged on the word', (lines, code, word, meant) => {
  const text = withFields(lines);
  const found = faultsOf(project, text).map(({ code, start, end, fixes }) => [
    code,
    start,
    end,
    fixes[0]?.edits[0]?.text,
  ]);
  const start = lines.includes('# or') ? text.indexOf(word) : text.lastIndexOf(word);
  expect(found).toEqual([[code, start, start + word.length, meant]]);
});

test.each([
  'sh plain.sh',
  '${CLAUDE_PROJECT_DIR}/ok.sh',
  'npm test',
  '$TOOLS/x.sh',
  'python3 -m a.b',
  'cd sub && ./x.sh',
])('the hook command %j gets no remark', (command) => expect(faultsOf(project, withFields(hook(command)))).toEqual([]));

test.each([
  [agentFile('scout', { tools: 'Read' }), []],
  [agentFile('scout'), ['no-tool-limit']],
  [agentFile('reviewer', { tools: 'Read, Edit' }), ['reviewer-can-write']],
  [agentFile('helper', { tools: 'Read', description: 'Helps.' }), ['vague-name', 'vague-description']],
  [agentFile('scout', { tools: 'Read' }, ''), ['empty-prompt']],
])('hints for %j', (text, codes) => {
  expect(problemsOf(project, text).map(({ code }) => code)).toEqual(codes);
});

test('a name is a duplicate within one agents folder, and only shadows across them', () => {
  const shared = makeProject(
    { '.claude/agents/sub/a.md': agentFile('a') },
    { home: { '.claude/agents/b.md': agentFile('b') } },
  );
  expect(faultsOf(shared, agentFile('a'))).toMatchObject([{ code: 'duplicate-name' }]);
  expect(faultsOf(shared, agentFile('b'))).toEqual([]);
});

test('a launch names what is missing', () => {
  const fields = { tools: 'Read, Grpe', skills: 'gone', hooks: { Stop: [{ command: './gone.sh' }] } };
  const { workspace } = makeProject({ '.claude/agents/a.md': agentFile('a', fields) });
  expect(launchWarnings(readConfig(workspace), findAgent(readConfig(workspace), 'a')).join()).toMatch(
    /Grpe.*skill named "gone".*gone\.sh/,
  );
  expect(launchWarnings(readConfig(workspace), findAgent(readConfig(workspace), 'Explore'))).toEqual([]);
});

test("a settings file's agents, hooks and rules are checked on their own text", () => {
  const text = JSON.stringify({
    namedSubagents: {
      scout: { description: 'Finds things in the code.', allowedTools: ['Read', 'Grpe'], model: 'sonet' },
    },
    hooks: { Stop: [{ hooks: [{ type: 'command', command: './gone.sh' }] }] },
    permissions: { deny: ['Bash(rm'] },
  });
  const check = (each: string) => checkSettingsText(project.config, project.path('.claude/settings.json'), each);
  expect(check(text).map(({ start, end }) => text.slice(start, end))).toEqual([
    'Grpe',
    'sonet',
    './gone.sh',
    '"Bash(rm"',
  ]);
  expect(check('{\n"a" 1}')).toMatchObject([{ code: 'invalid-json', start: 2 }]);
});

test('an entry converts to a file with the same meaning, and leaves the rest of its settings', () => {
  const entry = { description: 'Use for: #1', systemPrompt: 'Be brief.', allowedTools: ['Bash(a: b)'], maxTurns: 3 };
  const text = `{\n  // mine\n  "namedSubagents": ${JSON.stringify({ a: entry, b: entry })}\n}`;
  const { agentText, rest } = convertNamedSubagent(text, 'a');
  const { workspace } = makeProject({ '.claude/settings.json': text });
  expect(meaningOf(agentText)).toEqual({ ...findAgent(readConfig(workspace), 'a'), file: undefined });
  expect(rest).toMatch(/\/\/ mine\s+"namedSubagents": \{\s*"b"/);
});

test.each(['\n', '\r\n'])('an entry takes its own comments and unknown keys along, and no others (%j)', (end) => {
  const lines = (...parts: string[][]) => parts.flat().join(end);
  const top = ['\uFEFF{', '  // All agents', '  "namedSubagents": {'];
  const a = ['    // About a', '    "a": { "description": "d" }, // After a'];
  const b = ['    /* About', '     * b */', '    "b": {', '      "description": "See http://x", // Inside b'];
  b.push('      "owner": { "team": "web" }, "color": "mauve"', '    } // After b');
  const bottom = ['  }', '  // The end', '}'];
  const first = convertNamedSubagent(lines(top, a, b, bottom), 'b');
  expect(first.agentText).toMatch(/^---\n# About\n# b\n# Inside b\n# After b\nname: b\n/);
  expect(first.agentText).toContain('color: mauve\nowner:\n  team: web\n');
  expect(first.rest).toBe(lines(top, a, bottom).replace('},', '}'));
  expect(convertNamedSubagent(lines(top, a, b, bottom), 'a').rest).toBe(lines(top, b, bottom));
  expect(convertNamedSubagent(first.rest, 'a').rest).toBe(lines(top.slice(0, 2), bottom.slice(1)));
});

test.each([
  ['{"env": {}, "namedSubagents": {"a": A}}', '{"env": {} }'],
  ['{"namedSubagents": {"a": A,}, "env": {}}', '{ "env": {}}'],
  ['{"namedSubagents": {"a": A\n// Later: b\n}}', '{"namedSubagents": {\n// Later: b\n}}'],
])('the last entry of %s leaves valid settings', (text, left) => {
  expect(convertNamedSubagent(text.replace('A', '{"description": "d"}'), 'a').rest).toBe(left);
});

test('a copy differs only in its name', () => {
  const text = withFields('# why\ntools: Read');
  const entries = discoverAgents(makeProject({ '.claude/agents/a.md': text }).config);
  const copies = entries.map((entry) => copyOfAgent(entry, 'twin'));
  expect(copies[0]).toBe(text.replace('scout', 'twin'));
  expect(copies.map((copy) => meaningOf(copy)?.description)).toEqual(entries.map(({ description }) => description));
  expect(meaningOf(agentFileText({ name: 'a', description: 'd', tools: [] }, 'x'))?.tools).toEqual([]);
});

test("a provider's model belongs under deputy, where Claude Code does not read it", () => {
  const codesOf = (lines) => problemsOf(project, withFields(lines)).map(({ code }) => code);
  expect(codesOf('model: local/qwen')).toContain('provider-model');
  expect(codesOf('deputy: { model: local/qwen }')).toEqual(codesOf('model: haiku'));
});
