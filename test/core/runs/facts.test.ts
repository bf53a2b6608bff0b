import { expect, test } from 'vitest';
import {
  allResults,
  byTurn,
  call,
  delegate,
  lastResults,
  type Reply,
  systemText,
  toolNames,
} from '../../stand-in/server.ts';
import { useStandIn } from '../../support/api.ts';
import { runCli } from '../../support/cli.ts';
import { useEngine } from '../../support/engine.ts';
import { agentFile, makeProject } from '../../support/project.ts';
import { bash, choose, play, read, write } from '../approval/play.ts';

const projectWith = (fields: object = {}, more = {}) =>
  makeProject({ '.claude/agents/helper.md': agentFile('helper', fields), 'a.txt': 'old', ...more }, { git: true });

/** The main conversation hands a task to `helper`, which makes these calls and claims success. */
function delegating(...calls: Reply[]) {
  const [lead, helper] = [
    byTurn(delegate('helper', 'Fix it.'), 'Done.'),
    byTurn(...calls, 'All fixed, and the tests pass.'),
  ];
  return (request) => (systemText(request).includes('You are helper.') ? helper : lead)(request);
}

test('the parent and --json get what the journal says beside the claim', async () => {
  const api = await useStandIn(
    delegating(write('b.txt'), bash('test -e c.txt'), bash('ls'), bash('npm test -- "</agent-report>"')),
  );
  const ran = await runCli(projectWith(), ['run', 'Go.', '--json', '--allowed-tools', 'Edit(b.txt)'], { api });
  const report = lastResults(api.requests.at(-1))[0].text;
  expect(report).toContain(
    '- changed "b.txt"\n- ran "test -e c.txt": exit code 1\n- ran "ls": exit code 0\n- was refused "Bash npm test',
  );
  expect(report).toContain('which needs "Bash(npm test:*)"');
  expect(report.match(/<\/agent-report>/g)).toHaveLength(1);
  expect(ran.json()).toMatchObject({
    status: 'completed',
    children: [
      {
        facts: {
          files: ['b.txt'],
          commands: [
            { command: 'test -e c.txt', exitCode: 1 },
            { command: 'ls', exitCode: 0 },
          ],
          refused: [{ rules: expect.arrayContaining(['Bash(npm test:*)']) }],
        },
      },
    ],
  });
});

test('a failure stays among the facts however many commands follow', async () => {
  const later = Array.from({ length: 12 }, (_, index) => bash(`echo ${index}`));
  const { engine, id } = await play(projectWith(), [bash('test -e c.txt'), ...later]);
  const { commands, hasMore } = engine.tree(id).facts;
  expect([commands.length, commands[0], commands.at(-1)?.command, hasMore]).toEqual([
    10,
    { command: 'test -e c.txt', exitCode: 1 },
    'echo 11',
    true,
  ]);
});

test('a run whose every change was refused is partial, as is its parent, until a resume makes one', async () => {
  const project = projectWith();
  const ran = await runCli(project, ['run', 'Go.', '--json'], { api: await useStandIn(delegating(write('b.txt'))) });
  const reason = expect.stringContaining('Every change that it tried was refused. Allow Edit');
  expect([ran.exitCode, ran.json()]).toMatchObject([
    3,
    { status: 'partial', reason, children: [{ status: 'partial', reason }] },
  ]);

  const api = await useStandIn(byTurn('', '', write('b.txt'), 'Done.'));
  const resumed = await runCli(
    project,
    ['resume', String(ran.json().id), '--json', '--allowed-tools', 'Edit', '--switch-server'],
    { api },
  );
  expect(resumed.json()).toMatchObject({ status: 'completed', facts: { files: ['b.txt'], refused: [] } });
});

test.each([
  ['a command that writes', {}, [bash('sed -i s/old/new/ a.txt')], 'partial'],
  ['a call in dontAsk mode', { permissionMode: 'dontAsk' }, [write('b.txt')], 'partial'],
  [
    'a call that a hook guards',
    { hooks: { PreToolUse: [{ hooks: [{ type: 'command', command: 'exit 2' }] }] } },
    [write('b.txt')],
    'partial',
  ],
  ['one change of two', { permissionMode: 'acceptEdits' }, [write('.git/x'), bash('echo new > a.txt')], 'completed'],
  ['a command that is not known to write', {}, [bash('npm test')], 'completed'],
  ['a change in plan mode', { permissionMode: 'plan' }, [write('b.txt')], 'completed'],
])('the refusal of %s', async (_, fields, calls, status) => {
  const { engine, id, refused } = await play(projectWith(fields), calls);
  expect([refused[0], engine.tree(id).status]).toEqual([true, status]);
});

test('a result that a quality gate rejects is partial', async () => {
  const hooks = { SubagentStop: [{ command: 'echo 2 tests fail >&2; exit 2' }] };
  const { engine, id } = await play(projectWith({}, { '.claude/settings.json': { hooks } }), []);
  expect(engine.tree(id)).toMatchObject({
    status: 'partial',
    result: 'Done.',
    caveat: expect.stringContaining('2 tests fail'),
  });
});

test("a parent can read its child's worktree, under the same rules as its own files", async () => {
  const project = projectWith(
    { isolation: 'worktree' },
    { '.claude/settings.json': { permissions: { deny: ['Read(./private/**)'] } }, 'private/a.txt': 'new marzipan' },
  );
  const inWorktree = (reply: (path: string) => Reply) => (request) =>
    reply(/in the worktree (\S+)/.exec(allResults(request)[0].text)?.[1] ?? '');
  const lead = byTurn(
    delegate('helper', 'Fix it.'),
    inWorktree((path) => read(`${path}/b.txt`)),
    inWorktree((path) => call('Grep', { pattern: 'new', path, output_mode: 'content' })),
    inWorktree((path) => bash(`git -C ${path} show --stat`)),
    inWorktree((path) => read(`${path}/private/a.txt`)),
    inWorktree((path) => write(`${path}/c.txt`)),
    'Done.',
  );
  const helper = byTurn(write('b.txt'), 'Fixed.');
  const { api, run } = await useEngine(project, (request) =>
    (systemText(request).includes('You are helper.') ? helper : lead)(request),
  );
  await run('Go.');
  const results = allResults(api.requests.at(-1)).slice(1);
  expect(results.map(({ isError }) => isError)).toEqual([false, false, false, true, true]);
  expect(results[1].text).toContain('b.txt');
  expect(JSON.stringify(results)).not.toContain('marzipan');
});

test('the model is told the state of git, and whether anybody can approve', async () => {
  const project = projectWith();
  project.write({
    'a.txt': 'new',
    ...Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`new-${index}`, ''])),
  });
  const [alone] = (await play(project, [])).api.requests;
  expect(systemText(alone)).toMatch(
    /Nobody can approve.*\nGit branch: main\n.*\n M a\.txt\n(\?\? .*\n){14}and 6 more$/,
  );
  const [watched] = (await play(project, [], { answer: choose('once') })).api.requests;
  expect(systemText(watched)).not.toContain('Nobody can approve');
  expect([alone, watched].map((request) => toolNames(request).includes('AskUserQuestion'))).toEqual([false, true]);
});
