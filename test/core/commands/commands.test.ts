import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { listCommands, resolveCommand } from '../../../src/core/commands/index.ts';
import { blocksOf, lastResults, lastText, systemText, taskText, toolNames } from '../../stand-in/request.ts';
import { byTurn, call, inOrder } from '../../stand-in/script.ts';
import { useEngine } from '../../support/engine.ts';
import { hookOn, installPlugin } from '../../support/plugin.ts';
import { agentFile, makeProject } from '../../support/project.ts';

const file = (fields: object, body: string) =>
  `---\n${Object.entries(fields)
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`)
    .join('')}---\n${body}`;
const command = (fields: object, body: string) => ({ '.claude/commands/ship.md': file(fields, body) });
const bash = (text: string) => call('Bash', { command: text });

describe('names', () => {
  const project = makeProject({
    '.claude/commands/ship.md': 'Ship.',
    '.claude/commands/README.md': 'Our commands.',
    '.claude/commands/git/sync.md': 'Sync.',
    '.claude/commands/verify.md': 'Verify.',
    '.claude/commands/pdf.md': 'Old.',
    '.claude/commands/bad.md': '---\ndisalowed-tools: Bash\n---\nBad.',
    '.claude/skills/pdf/SKILL.md': file({ name: 'portable' }, 'New.'),
    '.claude/skills/lore/SKILL.md': file({ 'user-invocable': false }, 'Lore.'),
    'shop/index.ts': '',
  });
  for (const name of ['kit', 'other']) installPlugin(project, name, { 'commands/twin.md': 'Twin.' });
  const resolve = (text: string) => {
    const found = resolveCommand(project.config, text);
    return found?.kind === 'skill' ? found.call.skill.body : found?.kind;
  };

  test.each([
    ['/ship now', 'Ship.'],
    ['/git:sync', 'Sync.'],
    ['/sync\nplease', 'Sync.'],
    ['/kit:twin', 'Twin.'],
    ['/pdf', 'New.'],
    ['/portable', 'New.'],
    ['/verify', 'Verify.'],
    ['/feature a thing', 'workflow'],
    ['/agents', 'built-in'],
    ['/new is a route', undefined],
    ['/login is slow', undefined],
    ['/ship/index.ts', undefined],
    ['/shop is a folder', undefined],
    ['/index.html', undefined],
  ])('%j is %s', (text, meaning) => expect(resolve(text)).toBe(meaning));

  test.each([
    ['/shpi it', 'Did you mean /ship?'],
    ['/kit:twni', 'Did you mean /kit:twin?'],
    ['/twin', 'can mean /kit:twin or /other:twin'],
    ['/gone:thing now', 'There is no command'],
    ['/compact', 'There is no command'],
    ['/lore', 'only the model'],
    ['/bad', 'Line 2'],
  ])('%j is refused', (text, why) => expect(() => resolve(text)).toThrow(why));

  test('the list says what became of each', () => {
    const others = listCommands(project.config).filter(({ status }) => status !== 'active');
    expect(others.map(({ name, kind, status }) => `${status} ${kind} ${name}`)).toEqual([
      'model-only skill lore',
      'broken command bad',
      'shadowed command pdf',
      'shadowed workflow verify',
    ]);
  });
});

test('a near miss makes no request and leaves no run, in a new chat or an open one', async () => {
  const { run, api, engine } = await useEngine(makeProject(command({}, 'Ship.')), byTurn('Done.'));
  await expect(run('/shpi')).rejects.toThrow('/ship');
  expect(engine.conversations()).toEqual([]);
  const { id } = await run('Hello.');
  await expect(run({ type: 'message', runId: id, content: '/shpi' })).rejects.toThrow('/ship');
  expect(api.requests).toHaveLength(1);
});

test('the model gets the text with its arguments, output and files', async () => {
  const body = 'Fix $0 in @$1: !`echo "is $0"; echo two`\n```!\ngrep zzz a.txt\n```\nNot @types/node or @.env\n';
  const project = makeProject({ ...command({}, body), 'a.txt': 'marzipan', '.env': 'SECRET=1' });
  const { run, api, eventsOf } = await useEngine(project, byTurn('Done.'));
  const { id } = await run('/ship "the bug" a.txt');
  expect(blocksOf(api.requests[0].messages[0].content)).toMatchObject([
    { text: '/ship "the bug" a.txt' },
    { text: 'Fix the bug in @a.txt: is the bug\ntwo\n(no output)\nNot @types/node or @.env\n' },
    { text: '<attachment name="a.txt">\n1\tmarzipan\n</attachment>' },
  ]);
  expect(eventsOf(id, 'notice')).toMatchObject([{ text: expect.stringContaining('@.env is not attached') }]);
});

test.each([
  ['is not allowed', {}, '!`touch made`', ''],
  ['is denied', { 'allowed-tools': 'Bash', 'disallowed-tools': 'Bash(touch:*)' }, '!`touch made`', ''],
  ['grows by an argument', { 'allowed-tools': 'Bash(echo:*)' }, '!`echo $ARGUMENTS`', 'a; touch made'],
  ['fails', {}, '!`cat nothing`', ''],
])('nothing is sent when a ! line %s', async (_why, fields, body, args) => {
  const project = makeProject(command(fields, body));
  const { run, api } = await useEngine(project, byTurn('Done.'));
  expect(await run(`/ship ${args}`)).toMatchObject({ status: 'failed', reason: expect.stringContaining('not start') });
  expect([api.requests.length, existsSync(project.path('made'))]).toEqual([0, false]);
});

test('a ! line that no rule allows asks, and the request names its command', async () => {
  const project = makeProject(command({}, '!`touch made`'));
  const answer = () => ({ kind: 'permission', choice: 'once' }) as const;
  const { run, prompts } = await useEngine(project, byTurn('Done.'), { answer });
  expect((await run('/ship')).status).toBe('completed');
  expect(prompts).toMatchObject([{ subject: 'touch made', reason: expect.stringMatching(/^\/ship needs it/) }]);
});

test("a ! line of an isolated chat runs in the chat's worktree", async () => {
  const files = { '.claude/agents/apart.md': agentFile('apart', { isolation: 'worktree' }) };
  const project = makeProject({ ...files, ...command({ 'allowed-tools': 'Bash' }, '!`touch made`') }, { git: true });
  const { run } = await useEngine(project, byTurn('Done.'));
  expect((await run('/ship', { agent: 'apart' })).worktree?.changedFiles).toEqual(['made']);
  expect(existsSync(project.path('made'))).toBe(false);
});

test('approvals, denials and the model last until the next message, and hooks stay', async () => {
  const hooks = hookOn('PreToolUse', 'echo call >> hook.log');
  const fields = { 'allowed-tools': 'Bash(touch:*)', 'disallowed-tools': 'Read', model: 'haiku', hooks };
  const project = makeProject({ ...command(fields, 'Ship.'), 'a.txt': 'a' });
  const turn = [bash('touch made'), call('Read', { file_path: 'a.txt' }), 'Done.'];
  const { run, api, eventsOf } = await useEngine(project, inOrder(...turn, ...turn));
  const { id } = await run('/ship');
  await run({ type: 'message', runId: id, content: 'Again.' });
  expect(eventsOf(id, 'tool_result').map(({ isError }) => Boolean(isError))).toEqual([false, true, true, false]);
  expect(api.requests.map(({ model }) => /haiku|sonnet/.exec(model)?.[0]).join(' ')).toBe(
    'haiku haiku haiku sonnet sonnet sonnet',
  );
  expect(project.read('hook.log')).toBe('call\n'.repeat(4));
});

test('a fork starts its agent directly, with the approvals, and the model can call it too', async () => {
  const project = makeProject();
  installPlugin(project, 'kit', {
    'agents/packer.md': agentFile('packer', { tools: 'Bash' }),
    'commands/ship.md': file({ context: 'fork', agent: 'packer', 'allowed-tools': 'Bash(touch:*)' }, 'Pack $0.'),
  });
  const [packer, main] = [
    byTurn(bash('touch made'), 'Packed.'),
    byTurn(call('Skill', { skill: 'ship', args: 'b' }), 'Ok.'),
  ];
  const { run, api } = await useEngine(project, (r) => (systemText(r).startsWith('You are packer') ? packer : main)(r));
  expect(await run('/ship a')).toMatchObject({ status: 'completed', result: 'Packed.', requests: 0 });
  expect([taskText(api.requests[0]), existsSync(project.path('made'))]).toEqual(['Pack a.', true]);
  expect((await run('Ship b.')).children).toMatchObject([{ agent: 'kit:packer', title: '/kit:ship b' }]);
  expect(lastResults(api.requests.at(-1))[0].text).toContain('Report of kit:packer');
});

test.each([
  ['refuse', 0],
  ['once', 1],
] as const)(
  'an ask rule for an agent holds when the model loads a skill that forks it: %s',
  async (choice, started) => {
    const project = makeProject({
      ...command({ context: 'fork', agent: 'Explore' }, 'Ship $0.'),
      '.claude/settings.json': { permissions: { ask: ['Agent(Explore)'] } },
    });
    const main = byTurn(call('Skill', { skill: 'ship', args: 'it' }), 'Done.');
    const { run, prompts } = await useEngine(project, (r) => (taskText(r) === 'Ship it.' ? 'Shipped.' : main(r)), {
      answer: () => ({ kind: 'permission', choice }),
    });
    expect((await run('Go.')).children).toHaveLength(started);
    expect(prompts).toMatchObject([{ tool: 'Agent' }]);
  },
);

test.each([
  ['nobody can be asked', [], undefined, false],
  ['the user refuses', [], 'refuse', false],
  ['the user agrees', [], 'once', true],
  ['a rule allows it', ['Skill(ship)'], undefined, true],
] as const)('a skill that the model loads approves calls or not when %s', async (_when, allow, choice, isMade) => {
  const project = makeProject(command({ 'allowed-tools': 'Bash' }, 'Ship $0.'), { overrides: { allow } });
  const script = byTurn(call('Skill', { skill: 'ship', args: 'it' }), bash('touch made'), 'Done.');
  const { run, api, prompts } = await useEngine(project, script, {
    answer: choice && (() => ({ kind: 'permission', choice })),
  });
  await run('Go.');
  expect(lastText(api.requests[1])).toBe('Ship it.');
  expect(lastResults(api.requests[1])[0].text).not.toContain('Ship it.');
  expect(existsSync(project.path('made'))).toBe(isMade);
  if (choice === 'once') expect(prompts).toHaveLength(1);
});

test('a deny rule holds for every name of a skill, and no Skill tool is sent without skills', async () => {
  const project = makeProject({}, { overrides: { deny: ['Skill(kit:ship)', 'Skill(pack)'] } });
  const script = byTurn(call('Skill', { skill: 'ship' }), call('Skill', { skill: 'kit:pack' }), 'Done.');
  const { run, api, eventsOf } = await useEngine(project, script);
  await run('Go.');
  expect(toolNames(api.requests[0])).not.toContain('Skill');
  installPlugin(project, 'kit', { 'commands/ship.md': 'Ship.', 'commands/pack.md': 'Pack.' });
  expect(eventsOf((await run('Go.')).id, 'permission')).toMatchObject([{ decision: 'deny' }, { decision: 'deny' }]);
});

test('a hook can refuse a command by its name', async () => {
  const settings = { hooks: hookOn('UserPromptExpansion', 'echo Not on Fridays >&2; exit 2', 'ship') };
  const project = makeProject({ ...command({}, 'Ship.'), '.claude/settings.json': settings });
  const { run } = await useEngine(project, byTurn('Done.'));
  expect((await run('/ship')).reason).toContain('Not on Fridays');
});
