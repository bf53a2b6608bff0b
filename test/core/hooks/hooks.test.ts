import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { byTurn, delegate, lastResults, lastText, type Script, systemText } from '../../stand-in/server.ts';
import { useEngine } from '../../support/engine.ts';
import { agentFile, type Files, makeProject } from '../../support/project.ts';
import { bash, choose, play, read, write } from '../approval/play.ts';
import { serve } from '../tools/serve.ts';

const SETTINGS = '.claude/settings.json';

function projectWith(hooks: object, files: Files = {}) {
  return makeProject({ '.claude/agents/helper.md': agentFile('helper', { hooks }), 'a.txt': 'old', ...files });
}

const on = (event: string, handler: object | string, matcher?: string): object => ({
  [event]: [{ matcher, hooks: [typeof handler === 'string' ? { type: 'command', command: handler } : handler] }],
});
const printing = (output: object): string => `echo '${JSON.stringify(output)}'`;
const deciding = (permissionDecision: string): string => printing({ hookSpecificOutput: { permissionDecision } });

test.skipIf(spawnSync('jq', ['--version']).error)(
  "a db-reader's jq guard passes SELECT and blocks DELETE, for that agent only",
  async () => {
    const project = projectWith(on('PreToolUse', './guard.sh', 'Bash'), {
      'guard.sh': `#!/bin/bash
INPUT=$(cat)
if echo "$INPUT" | jq -r '.tool_input.command' | grep -qiE '\\b(DELETE|DROP)\\b'; then
  echo "Only SELECT is allowed" >&2
  exit 2
fi`,
      db: '#!/bin/sh\necho "ran $1"',
      '.claude/agents/other.md': agentFile('other'),
      [SETTINGS]: { permissions: { allow: ['Bash(./db:*)'] } },
    });
    const { results, eventsOf, id, launch } = await play(project, [
      bash('./db "SELECT 1"'),
      bash('./db "\nDELETE FROM t"'),
    ]);
    expect(results.map(({ text }) => text.trim())).toEqual([
      'ran SELECT 1',
      'A hook refused this call: Only SELECT is allowed',
    ]);
    expect(eventsOf(id, 'hook')).toMatchObject([{ verdict: 'pass' }, { verdict: 'block', hook: './guard.sh' }]);
    expect(eventsOf((await launch('other')).id, 'hook')).toEqual([]);
  },
);

describe('a PreToolUse hook', () => {
  test('gets the payload and variables that scripts expect', async () => {
    const project = projectWith(on('PreToolUse', 'cat > "$CLAUDE_PROJECT_DIR/payload.json"', 'Edit|Read'));
    const { id } = await play(project, [read('a.txt'), bash('ls')]);
    expect(JSON.parse(project.read('payload.json'))).toEqual({
      session_id: id,
      transcript_path: expect.stringMatching(/\.jsonl$/),
      cwd: project.dir,
      permission_mode: 'default',
      hook_event_name: 'PreToolUse',
      agent_id: id,
      agent_type: 'helper',
      tool_name: 'Read',
      tool_input: { file_path: project.path('a.txt') },
      tool_use_id: expect.any(String),
    });
  });

  test.each<[string, object | string]>([
    ['is missing', './missing.sh'],
    ['cannot be executed', './a.txt'],
    ['times out', { type: 'command', command: 'sleep 30', timeout: 0.05 }],
    ['prints broken JSON', `echo '{"decision": "block", "reason": "a "quote""}'`],
    ['is of a type that Deputy cannot run', { type: 'mcp_tool', server: 'guard', tool: 'check' }],
    ['says ask', deciding('ask')],
  ])('that %s makes the call ask', async (_, handler) => {
    const { prompts, refused } = await play(projectWith(on('PreToolUse', handler)), [read('a.txt')], {
      answer: choose('refuse'),
    });
    expect({ prompts, refused }).toMatchObject({ prompts: [{ tool: 'Read', rules: [] }], refused: [true] });
  });

  test.each<[object | string, boolean]>([
    ['exit 1', false],
    [{ type: 'command', command: 'exit 1', onFailure: 'block' }, true],
    [`echo Checking; ${deciding('deny')}; exit 1`, true],
    [printing({ decision: 'block', reason: 'No.' }), true],
    [{ type: 'command', command: 'sh', args: ['-c', 'exit 2'] }, true],
    [{ type: 'command', command: 'exit 2', async: true }, false],
  ])('%j refuses the call: %s', async (handler, isRefused) => {
    expect((await play(projectWith(on('PreToolUse', handler)), [read('a.txt')])).refused).toEqual([isRefused]);
  });

  test('a guard that crashes makes an approved write or command ask, and lets a read pass', async () => {
    const hooks = { PreToolUse: [{ command: 'node absent-guard.js' }, { command: deciding('allow') }] };
    const project = projectWith(hooks, { [SETTINGS]: { permissions: { allow: ['Bash', 'Edit'] } } });
    const { refused, results } = await play(project, [bash('touch x'), write('x'), read('a.txt')]);
    expect(refused).toEqual([true, true, false]);
    expect(results[0]?.text).toContain('gave no verdict');
    expect(existsSync(project.path('x'))).toBe(false);
  });

  test('a matcher that takes too long makes the call ask, and its hook does not run', async () => {
    const project = projectWith(on('PreToolUse', 'touch x', `^${'(.*)*'.repeat(200)}x$`));
    const { results } = await play(project, [read('a.txt')]);
    expect(results).toMatchObject([{ isError: true, text: expect.stringContaining('took more than 500 ms') }]);
    expect(existsSync(project.path('x'))).toBe(false);
  });

  test('an HTTP hook with a huge reply gives no verdict', async () => {
    const url = await serve(() => new Response('x'.repeat(2_000_000)));
    const { results } = await play(projectWith(on('PreToolUse', { type: 'http', url })), [read('a.txt')]);
    expect(results).toMatchObject([{ isError: true, text: expect.stringContaining('larger than 1 MB') }]);
  });

  test("approves in the user's place, but beats no deny or ask rule", async () => {
    const files = { [SETTINGS]: { permissions: { deny: ['Edit(c.txt)'], ask: ['Edit(d.txt)'] } } };
    const calls = ['b.txt', 'c.txt', 'd.txt'].map((path) => write(path));
    expect((await play(projectWith(on('PreToolUse', deciding('allow')), files), calls)).refused).toEqual([
      false,
      true,
      true,
    ]);
  });

  test.each([
    [{ command: 'echo changed' }, 'changed'],
    [{ command: 'rm a.txt' }, 'needs approval'],
    [{ command: 5 }, 'not valid'],
  ])('may change the input to %j, which is then checked', async (updatedInput, text) => {
    const project = projectWith(on('PreToolUse', printing({ hookSpecificOutput: { updatedInput } })));
    expect((await play(project, [bash('ls')])).results[0]?.text).toContain(text);
  });

  test('with `if` runs only for matching calls, wherever the command stands', async () => {
    const project = projectWith(on('PreToolUse', { type: 'command', command: 'exit 2', if: 'Bash(cat:*)' }));
    expect((await play(project, [bash('ls'), bash('ls && cat a.txt'), read('a.txt')])).refused).toEqual([
      false,
      true,
      false,
    ]);
  });

  test('can end the run', async () => {
    const project = projectWith(on('PreToolUse', printing({ continue: false, stopReason: 'Enough.' })));
    const { engine, id, api } = await play(project, [read('a.txt')]);
    expect(engine.tree(id).reason).toContain('Enough.');
    expect(api.requests).toHaveLength(1);
  });

  test('that disableAllHooks would silence keeps its agent from running', async () => {
    const { engine, id } = await play(
      projectWith(on('PreToolUse', 'exit 2'), { [SETTINGS]: { disableAllHooks: true } }),
      [],
    );
    expect(engine.tree(id)).toMatchObject({ status: 'failed', reason: expect.stringContaining('disableAllHooks') });
  });

  test('of the type http posts the payload, with only the listed variables in its headers', async () => {
    const seen: unknown[] = [];
    const server = createServer((request, response) => {
      void json(request).then((body) => {
        seen.push({ body, note: request.headers['x-note'] });
        response.statusCode = seen.length === 1 ? 200 : 500;
        response.end(JSON.stringify({ decision: 'block', reason: 'Not today.' }));
      });
    });
    onTestFinished(() => void server.close());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const hook = { type: 'http', url, headers: { 'x-note': '$ONE/$TWO' }, allowedEnvVars: ['ONE'] };
    const project = projectWith(on('PreToolUse', hook), { [SETTINGS]: { env: { ONE: '1', TWO: '2' } } });
    const { results } = await play(project, [read('a.txt'), read('a.txt')]);
    expect(seen[0]).toMatchObject({ body: { tool_name: 'Read' }, note: '1/' });
    expect(results.map(({ text }) => text)).toEqual([
      expect.stringContaining('Not today.'),
      expect.stringContaining('answered 500'),
    ]);
  });

  test('of the type prompt asks a small model', async () => {
    const work = byTurn(read('a.txt'), (request) => lastResults(request)[0]?.text ?? '');
    const script: Script = (request) =>
      request.model.includes('haiku')
        ? JSON.stringify({ ok: !lastText(request).includes('a.txt'), reason: 'Private.' })
        : work(request);
    const { launch } = await useEngine(
      projectWith(on('PreToolUse', { type: 'prompt', prompt: 'Safe? $ARGUMENTS' })),
      script,
    );
    expect((await launch('helper')).result).toBe('A hook refused this call: Private.');
  });
});

test.each([
  ['allow', false],
  ['deny', true],
])('a PermissionRequest hook answers %s for the user', async (behavior, isRefused) => {
  const project = projectWith(on('PermissionRequest', printing({ hookSpecificOutput: { decision: { behavior } } })));
  const { refused, prompts, eventsOf, id } = await play(project, [read('a.txt'), write('b.txt')], {
    answer: choose('once'),
  });
  expect({ refused, prompts }).toEqual({ refused: [false, isRefused], prompts: [] });
  expect(eventsOf(id, 'hook')).toHaveLength(1);
});

test('hooks after a call see how it went, and the model reads their objection', async () => {
  const project = projectWith({
    ...on('PostToolUse', 'cat >&2; exit 2'),
    ...on('PostToolUseFailure', 'cat > failure.json'),
  });
  const { results, api } = await play(project, [bash('echo hello'), read('missing.txt')]);
  expect(results[0]).toMatchObject({ isError: false, text: 'hello' });
  expect(lastText(api.requests[1])).toMatch(/^After Bash echo hello, a PostToolUse hook says: .*"stdout":"hello/);
  expect(JSON.parse(project.read('failure.json'))).toMatchObject({ tool_name: 'Read', error: results[1]?.text });
});

describe('when a subagent stops', () => {
  test('a block sends it back to work, with stop_hook_active set', async () => {
    const hook = `grep -q '"stop_hook_active":true' || { echo "Run the tests" >&2; exit 2; }`;
    const { launch } = await useEngine(projectWith(on('Stop', hook)), byTurn('First.', lastText));
    expect(await launch('helper')).toMatchObject({ requests: 2, result: expect.stringContaining('Run the tests') });
  });

  test('a hook that always blocks is given up on', async () => {
    const { launch } = await useEngine(projectWith(on('SubagentStop', 'echo Never >&2; exit 2')), byTurn('Done.'));
    expect(await launch('helper')).toMatchObject({ requests: 9, caveat: expect.stringContaining('Never') });
  });

  test.each([
    [
      'echo "$CLAUDE_SUBAGENT_NAME said $CLAUDE_SUBAGENT_RESULT" >&2; exit 2',
      /gate rejected the result: helper said \$\(touch x\)/,
    ],
    ['exit 1', /unverified/],
    [printing({ hookSpecificOutput: { updatedResult: 'Replaced.' } }), /\nReplaced\./],
  ])('the parent learns the verdict of the flat gate %s', async (command, told) => {
    const hooks = {
      SubagentStop: [
        { matcher: 'helper', command },
        { matcher: 'other', command: 'touch x' },
      ],
    };
    const project = projectWith({}, { [SETTINGS]: { hooks } });
    const parent = byTurn(delegate('helper', 'Work.'), (request) => lastResults(request)[0]?.text ?? '');
    const { run } = await useEngine(project, (request) =>
      systemText(request).includes('You are helper.') ? '$(touch x)' : parent(request),
    );
    expect(await run('Go.')).toMatchObject({ result: expect.stringMatching(told), children: [{ requests: 1 }] });
    expect(existsSync(project.path('x'))).toBe(false);
  });
});

test('what session and prompt hooks print reaches the model', async () => {
  const hooks = { ...on('SessionStart', 'echo On main', 'startup'), ...on('UserPromptSubmit', 'echo It is Monday') };
  const { run } = await useEngine(projectWith({}, { [SETTINGS]: { hooks } }), lastText);
  expect((await run('Go.')).result).toMatch(/On main[\s\S]*It is Monday/);
});
