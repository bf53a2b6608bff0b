import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { untrustedFeatures } from '../../../src/core/config/trust.ts';
import type { Answer, Prompt } from '../../../src/protocol/prompts.ts';
import {
  byTurn,
  delegate,
  gate,
  httpError,
  type Script,
  systemText,
  taskText,
  together,
} from '../../stand-in/server.ts';
import { useEngine } from '../../support/engine.ts';
import { agentFile, type Files, makeProject } from '../../support/project.ts';
import { bash, choose, edit, play, read, write } from './play.ts';

const AGENT = '.claude/agents/helper.md';
const LOCAL = '.claude/settings.local.json';

function projectWith(fields: object = {}, files: Files = {}) {
  return makeProject({ [AGENT]: agentFile('helper', fields), 'a.txt': 'old\n', ...files });
}

/** The main conversation delegates with `start`, and each helper makes `calls`. */
function team(start: ReturnType<typeof delegate>, ...calls: ReturnType<typeof bash>[]): Script {
  return (request) => byTurn(...(systemText(request).includes('You are helper.') ? calls : [start]), 'Done.')(request);
}

describe('a prompt', () => {
  test('shows who asks and the whole diff, and "once" approves one call', async () => {
    const project = projectWith();
    const script = team(delegate('helper', 'Work.'), read('a.txt'), edit('a.txt'), write('b.txt'));
    const { run, prompts } = await useEngine(project, script, { answer: choose('once') });
    await run('Go.');
    expect(prompts).toMatchObject([
      { chain: ['main', 'helper'], tool: 'Edit', subject: 'a.txt', diff: expect.stringContaining('-old\n+new') },
      { tool: 'Write', rules: ['Edit'] },
    ]);
  });

  test('is not shown for an edit that cannot work', async () => {
    const { prompts, refused } = await play(projectWith(), [edit('missing.txt')], { answer: choose('once') });
    expect({ prompts, refused }).toEqual({ prompts: [], refused: [true] });
  });

  test("passes the user's reason for refusing to the model", async () => {
    const { results } = await play(projectWith(), [bash('rm a.txt')], { answer: choose('refuse', 'I need it') });
    expect(results[0]?.text).toBe('The user refused this call: I need it');
  });

  test('answered "for this conversation" holds there and nowhere else', async () => {
    const project = projectWith();
    const { prompts, launch } = await play(project, [write('b.txt'), write('c.txt')], {
      answer: choose('conversation'),
    });
    expect(prompts).toHaveLength(1);
    project.git('init', '--quiet');
    project.git('clean', '-fq', 'b.txt', 'c.txt');
    await launch('helper');
    expect(prompts).toHaveLength(2);
    expect(existsSync(project.path(LOCAL))).toBe(false);
  });

  test('answered "always" is saved with comments kept, needs no trust, and settles the prompts that it covers', async () => {
    const project = projectWith(
      {},
      { [LOCAL]: '{\n\t// Mine\n\t"permissions": {\n\t\t"deny": ["WebFetch"] // Offline\n\t}\n}\n' },
    );
    const allWait = gate();
    const answer = async (prompt: Prompt): Promise<Answer | undefined> => {
      if (prompts.length === 3) allWait.open();
      await allWait.opened;
      return prompt === prompts[0] ? choose('always')() : undefined;
    };
    const start = together(...['One.', 'Two.', 'Three.'].map((task) => delegate('helper', task)));
    const { run, prompts } = await useEngine(project, team(start, bash('git init -q')), { answer });
    const { children } = await run('Go.');
    expect(children.map(({ status }) => status)).toEqual(['completed', 'completed', 'completed']);
    expect(project.read(LOCAL)).toMatch(/\t\/\/ Mine[\s\S]*\/\/ Offline/);
    expect(project.read(LOCAL)).toContain('"Bash(git init:*)"');
    expect(untrustedFeatures(project.config)).toEqual([]);
  });

  test('approves nothing that was denied while it waited', async () => {
    const project = projectWith();
    const answer = (): Answer => {
      project.write(LOCAL, { permissions: { deny: ['Bash(rm:*)'] } });
      return choose('once')();
    };
    expect((await play(project, [bash('rm a.txt')], { answer })).refused).toEqual([true]);
  });

  test('comes from an ask rule even in bypassPermissions, and offers no rule', async () => {
    const project = projectWith({}, { [LOCAL]: { permissions: { ask: ['Bash(rm:*)'] } } });
    const { launch, prompts } = await useEngine(project, byTurn(write('b.txt'), bash('rm a.txt'), 'Done.'), {
      answer: choose('once'),
    });
    await launch('helper', 'Work.', { mode: 'bypassPermissions' });
    expect(prompts).toMatchObject([{ subject: 'rm a.txt', rules: [], reason: expect.stringContaining(LOCAL) }]);
  });
});

describe('auto mode', () => {
  test.each([
    ['{"decision": "allow", "reason": "Fine."}', { by: 'model', decision: 'allow' }],
    ['```json\n{"decision": "deny", "reason": "Harmful."}\n```', { by: 'model', decision: 'deny' }],
    ['{"decision": "unsure"}', { by: 'user' }],
    ['Sure, allow it.', { by: 'user' }],
    [httpError(400), { by: 'user' }],
  ])('with the answer %j', async (judgement, expected) => {
    const work = byTurn(bash('ls'), bash('rm a.txt'), read('.env'), 'Done.');
    const script: Script = (request) => (request.model.includes('haiku') ? judgement : work(request));
    const project = projectWith({ permissionMode: 'auto' }, { '.env': 'KEY=1' });
    const { launch, eventsOf, api } = await useEngine(project, script, { answer: choose('refuse') });
    const { id } = await launch('helper', 'Tidy up.');
    expect(eventsOf(id, 'permission')).toMatchObject([expected, { by: 'user' }]);
    const judged = api.requests.filter((request) => request.model.includes('haiku'));
    expect(judged.map(taskText)).toEqual([expect.stringMatching(/Tidy up.*rm a\.txt/)]);
  });
});

describe("a file's bypassPermissions", () => {
  const fields = { permissionMode: 'bypassPermissions' };
  const consent = { answer: (): Answer => ({ kind: 'bypass', allow: true }) };

  test('is the default mode without consent', async () => {
    const { refused, eventsOf, id } = await play(projectWith(fields), [bash('rm a.txt')]);
    expect(refused).toEqual([true]);
    expect(eventsOf(id, 'notice')[0]?.text).toContain('needs your consent');
  });

  test('is not asked for when the user chose another mode', async () => {
    const { launch, prompts } = await useEngine(projectWith(fields), byTurn('Done.'), consent);
    expect(await launch('helper', 'Go.', { mode: 'default' })).toMatchObject({ status: 'completed' });
    expect(prompts).toEqual([]);
  });

  test('is asked for once for each content', async () => {
    const project = projectWith(fields);
    const { prompts, refused, launch } = await play(project, [bash('rm -f a.txt')], consent);
    await launch('helper');
    expect({ refused, asked: prompts.length }).toEqual({ refused: [false], asked: 1 });
    project.write(AGENT, agentFile('helper', fields, 'Something else.'));
    await launch('helper');
    expect(prompts.map(({ kind }) => kind)).toEqual(['bypass', 'bypass']);
  });

  test("in a project's settings needs consent too", async () => {
    const project = projectWith({}, { [LOCAL]: { permissions: { defaultMode: 'bypassPermissions' } } });
    expect((await play(project, [bash('rm a.txt')])).refused).toEqual([true]);
    expect((await play(project, [bash('rm a.txt')], consent)).refused).toEqual([false]);
  });

  test('can be forbidden, also when the user picks it', async () => {
    const project = projectWith(
      {},
      { '../managed/managed-settings.json': { permissions: { disableBypassPermissionsMode: 'disable' } } },
    );
    const { launch } = await useEngine(project, byTurn(bash('rm a.txt'), 'Done.'));
    await launch('helper', 'Work.', { mode: 'bypassPermissions' });
    expect(existsSync(project.path('a.txt'))).toBe(true);
  });
});

describe('a run that cannot ask later', () => {
  const grant = (remember: boolean, ...rules: string[]) => ({
    answer: (): Answer => ({ kind: 'grants', rules, remember }),
  });

  test('in the background asks once for rules that fit its task, and is refused the rest', async () => {
    const project = projectWith(
      { tools: 'Read, Bash, Write, WebFetch' },
      { 'package.json': { scripts: { lint: 'x', deploy: 'y' } } },
    );
    const task = 'Run `git init` and `git status`, fix the lint errors, see https://docs.example.invalid/x';
    const script = team(delegate('helper', task, { run_in_background: true }), write('b.txt'), bash('rm a.txt'));
    const { run, prompts } = await useEngine(project, script, grant(false, 'Edit', 'Bash'));
    const { children } = await run('Go.');
    const rules = ['Edit', 'Bash(git init:*)', 'Bash(npm run lint:*)', 'WebFetch(domain:docs.example.invalid)'];
    expect(prompts).toMatchObject([{ kind: 'grants', rules }]);
    expect(children).toMatchObject([{ status: 'completed', grants: ['Edit'], edits: 1, unasked: 1 }]);
  });

  test('asks nothing when it only reads', async () => {
    const project = projectWith({ tools: 'Read, Bash(git diff:*)' });
    const script = team(delegate('helper', 'Look.', { run_in_background: true }), read('a.txt'));
    const { run, prompts } = await useEngine(project, script, grant(false));
    await run('Go.');
    expect(prompts).toEqual([]);
  });

  test('in dontAsk can have the answer remembered, until its file changes', async () => {
    const fields = { tools: 'Bash(rm:*), Bash(cp:*)', permissionMode: 'dontAsk' };
    const project = projectWith(fields);
    const calls = [bash('cp a.txt b.txt'), bash('rm a.txt')];
    const first = await play(project, calls, grant(true, 'Bash(cp:*)'));
    const second = await play(project, calls, grant(true));
    expect(first.prompts).toMatchObject([{ rules: ['Bash(rm:*)', 'Bash(cp:*)'] }]);
    expect([first.refused, second.refused, second.prompts]).toEqual([[false, true], [false, true], []]);
    project.write(AGENT, agentFile('helper', fields, 'Something else.'));
    expect((await play(project, calls)).refused).toEqual([true, true]);
  });
});
