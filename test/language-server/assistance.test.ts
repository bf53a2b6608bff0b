import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { TEMPLATES } from '../../src/core/authoring/templates/all.ts';
import { FIELDS } from '../../src/core/config/agents/fields.ts';
import { rememberModels } from '../../src/core/model/listings.ts';
import { agentFile, makeProject } from '../support/project.ts';
import { CURSOR, startServer } from './session.ts';

const FILE = '.claude/agents/mine.md';
const project = makeProject({
  '.claude/agents/helper.md': agentFile('helper', { description: 'Helps. ![x](https://example.invalid/x.png)' }),
  '.claude/skills/house-style/SKILL.md': '---\ndescription: How we write.\n---\nBe brief.',
  '.claude/skills/deploy/SKILL.md': '---\ndisable-model-invocation: true\n---\nShip it.',
  '.mcp.json': { mcpServers: { tracker: { command: 'node', env: { TOKEN: 'hunter2' } } } },
  'scripts/guard.sh': '#!/bin/sh\n',
});

const agent = (lines: string) => `---\nname: mine\ndescription: Does my work.\n${lines}\n---\nDo it.\n`;
const HOOK = 'hooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks:\n        - type: command\n';

describe('completion', () => {
  test('offers what fits each place', async () => {
    const server = await startServer(project);
    const cases: [text: string, offered: string, withheld: string][] = [
      ['▮', 'tools permissionMode hooks', 'name description Read'],
      ['per▮\nmodel: opus', 'permissionMode', 'model'],
      ['mo▮del: opus', 'model memory', 'name'],
      ['permissionMode: ▮', 'acceptEdits plan', 'tools'],
      ['isolation: "w▮"', 'worktree', 'plan'],
      ['model: ▮', 'sonnet inherit claude-opus-5-6', 'Read'],
      ['tools: Read, G▮', 'Grep Glob mcp__tracker', 'Read'],
      ['tools: [Read, ▮', 'Grep', 'Read'],
      ['tools: [\n  Read,\n  ▮\n]', 'Grep', 'model'],
      ['tools:\n- Read\n- ▮', 'Grep', 'model'],
      ['tools:\n  - Read\n▮', 'model', 'Grep tools'],
      ['tools:\n  deny: ▮', 'Bash', 'model'],
      ['disallowed-tools: ▮', 'Bash', 'model'],
      ['tools: Agent(Plan, ▮)', 'helper Explore', 'Read'],
      ['tools: Agent(Plan), ▮', 'Read', 'helper'],
      ['skills:\n  - ▮', 'house-style', 'deploy'],
      ['mcpServers: [▮]', 'tracker', 'mcp__tracker'],
      ['deputy:\n  ▮', 'maxBudgetUsd model', 'tools'],
      ['experimental:\n  cacheTtl: ▮', '5m 1h', 'cacheTtl'],
      ['hooks:\n  ▮', 'PreToolUse SubagentStop', 'TeammateIdle model'],
      ['hooks:\n  PreToolUse:\n    - matcher: Edit|▮', 'Write', 'Edit helper'],
      ['hooks:\n  SubagentStop:\n    - matcher: ▮', 'helper', 'Write'],
      [`${HOOK}          ▮`, 'command timeout', 'type matcher'],
      [`${HOOK}        - ▮`, 'type', 'matcher'],
      [`${HOOK}        - type: ▮`, 'command http prompt', 'timeout'],
      [`${HOOK}  ▮`, 'PostToolUse', 'PreToolUse'],
    ];
    for (const [text, offered, withheld] of cases) {
      for (const ending of ['\n', '\r\n']) {
        const labels = await (await server.show(FILE, agent(text).replaceAll('\n', ending))).labels();
        expect(labels, text).toEqual(expect.arrayContaining(offered.split(' ')));
        for (const label of withheld.split(' ')) expect(labels, text).not.toContain(label);
      }
    }
  });

  test('offers nothing in prose, in a comment or outside the frontmatter', async () => {
    const server = await startServer(project);
    const texts = [
      ...['initialPrompt: a ▮', 'initialPrompt: |\n  tools: ▮', '# ▮', 'model: opus # ▮', 'tools: Bash(git ▮)'].map(
        agent,
      ),
      agent(`${HOOK}          command: |\n            ▮`),
      `${agent('')}tools: ▮`,
      '---\nname: a\n▮---\n',
      '-▮--\nname: a\n---\n',
      'tools: ▮',
    ];
    for (const text of texts) expect(await (await server.show(FILE, text)).labels(), text).toEqual([]);
    expect(await (await server.show('docs/agents/page.md', agent('▮'))).labels()).toEqual([]);
  });

  test('works before the frontmatter is closed, and after a byte order mark', async () => {
    const server = await startServer(project);
    for (const text of ['---\nmodel: ▮', '\uFEFF\n---\nmodel: ▮\n---\n']) {
      expect(await (await server.show(FILE, text)).labels()).toContain('haiku');
    }
    expect(await (await server.show(FILE, '---\n▮\n---\n')).labels()).toEqual(FIELDS.map(({ name }) => name));
  });

  test('replaces the whole word, and adds what YAML needs around it', async () => {
    const server = await startServer(project);
    const accept = async (text: string, label: string) => (await server.show(FILE, agent(text))).accept(label);
    expect(await accept('perm▮', 'permissionMode')).toBe(agent('permissionMode: '));
    expect(await accept('mo▮dle: opus', 'model')).toBe(agent('model: opus'));
    expect(await accept('model:▮', 'opus')).toBe(agent('model: opus'));
    expect(await accept('tools: Read, G▮x, Bash', 'Grep')).toBe(agent('tools: Read, Grep, Bash'));
    expect(await accept('hooks:\n  Stop:\n    m▮', 'matcher')).toBe(agent('hooks:\n  Stop:\n    - matcher: '));
  });

  test('writes out the shape of a hook, where the editor has snippets', async () => {
    const shapeIn = async (plain: boolean) => {
      const page = await (await startServer(project, { plain })).show(FILE, agent('hooks:\n  ▮'));
      return (await page.complete()).find(({ label }) => label === 'PreToolUse')?.textEdit?.newText ?? '';
    };
    const filled = (await shapeIn(false)).replace('${1:Bash}', 'Bash').replace('$0', 'check');
    expect(parse(filled)).toEqual({
      PreToolUse: [{ matcher: 'Bash', hooks: [{ type: 'command', command: 'check' }] }],
    });
    expect(await shapeIn(true)).toBe('PreToolUse: ');
  });

  test('edits only the word at the cursor, wherever a file is cut', async () => {
    const server = await startServer(project);
    const cut = fc.tuple(fc.constantFrom(...TEMPLATES), fc.nat(500), fc.nat(30), fc.string({ maxLength: 3 }));
    const property = fc.asyncProperty(cut, async ([template, at, removed, typed]) => {
      const before = template.slice(0, at) + typed;
      const page = await server.show(FILE, before + CURSOR + template.slice(at + removed));
      await Promise.all([page.hover(), page.define()]);
      const lines = before.split('\n');
      for (const { textEdit } of await page.complete()) {
        const { start, end } = (textEdit as { range: Record<'start' | 'end', { line: number; character: number }> })
          .range;
        expect([start.line, end.line]).toEqual([lines.length - 1, lines.length - 1]);
        expect(start.character).toBeLessThanOrEqual(lines.at(-1)!.length);
        expect(end.character).toBeGreaterThanOrEqual(lines.at(-1)!.length);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 400 });
  });
});

test("deputy.model completes a provider's models, with their prices", async () => {
  const providers = {
    work: { api: 'bedrock', region: 'eu-west-1' },
    local: { api: 'openai-chat', url: 'http://127.0.0.1:1' },
  };
  const own = makeProject({}, { home: { '.deputy/providers.json': providers } });
  rememberModels(own.workspace, 'http://127.0.0.1:1', [{ id: 'qwen3', price: { input: 0, output: 0, cacheRead: 0 } }]);
  const server = await startServer(own);
  const labels = await (await server.show(FILE, agent('deputy:\n  model: ▮'))).labels();
  expect(labels).toEqual(expect.arrayContaining(['local/qwen3', 'work/eu.anthropic.claude-opus-5-6', 'sonnet']));
  expect((await (await server.show(FILE, agent('deputy:\n  model: local/qw▮en3'))).hover()).value).toContain('free');
  await server.connection.sendNotification('deputy/defaultServer', { aliases: { haiku: 'local/qwen3' } });
  expect((await (await server.show(FILE, agent('model: hai▮ku'))).hover()).value).toContain('`local/qwen3`: free');
});

test('hover explains keys and values', async () => {
  const server = await startServer(project);
  const hover = async (text: string) => (await server.show(FILE, agent(text))).hover();
  expect((await hover('maxT▮urns: 3')).value).toContain('partial result');
  expect((await hover('allowed-to▮ols: Read')).value).toContain('only tools');
  expect((await hover('permissionMode: dont▮Ask')).value).toContain('Refuses');
  expect((await hover('model: op▮us')).value).toContain('$4 in, $20 out');
  expect((await hover('tools: Read, ba▮sh(ls:*)')).value).toContain('shell command');
  expect((await hover('hooks:\n  Teammate▮Idle: []')).value).toContain('does not fire');
  expect((await hover('skills: house▮-style')).value).toBe('How we write.');
  expect((await hover('tools: mcp__tracker__se▮arch')).value).toBe('The MCP server tracker, from .mcp.json.');
  expect(await hover('tools: Agent(hel▮per)')).toEqual({ kind: 'plaintext', value: expect.stringContaining('![x]') });
  expect(await hover('initialPrompt: Re▮ad')).toBeUndefined();
});

test('goes to skills, agents, servers and hook scripts', async () => {
  const server = await startServer(project);
  const define = async (text: string) => (await server.show(FILE, agent(text))).define();
  const script = (command: string) => define(`${HOOK}          command: ${command}`);
  expect((await define('skills: [house-st▮yle]'))?.uri).toBe(server.uriOf('.claude/skills/house-style/SKILL.md'));
  expect((await define('mcpServers: tra▮cker'))?.uri).toBe(server.uriOf('.mcp.json'));
  expect(await define('tools: Agent(h▮elper)')).toMatchObject({
    uri: server.uriOf('.claude/agents/helper.md'),
    range: { start: { line: 1 } },
  });
  for (const command of [
    './scripts/gu▮ard.sh',
    '"./scripts/gu▮ard.sh --strict"',
    'bash "$CLAUDE_PROJECT_DIR"/scripts/gu▮ard.sh',
    `'"$CLAUDE_PROJECT_DIR"/scripts/gu▮ard.sh'`,
    '"\\"$CLAUDE_PROJECT_DIR\\"/scripts/gu▮ard.sh"',
    '|\n            ./scripts/gu▮ard.sh',
  ]) {
    expect((await script(command))?.uri, command).toBe(server.uriOf('scripts/guard.sh'));
  }
  expect(await script('./scripts/go▮ne.sh')).toBeNull();
  expect(await define('tools: Agent(Pl▮an)')).toBeNull();
});
