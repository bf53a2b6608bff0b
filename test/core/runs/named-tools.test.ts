import { expect, test } from 'vitest';
import type { CodeFact, LanguageServices } from '../../../src/core/engine.ts';
import type { Answer } from '../../../src/protocol/prompts.ts';
import { allResults, byTurn, call, lastText, together, toolNames } from '../../stand-in/server.ts';
import { useEngine } from '../../support/engine.ts';
import { agentFile, makeProject } from '../../support/project.ts';
import { drive } from '../tools/drive.ts';

const NAMED = /^(Task(Create|Update|Get|List)|LSP|ExitPlanMode)$/;
const named = (request: Parameters<typeof toolNames>[0]) => toolNames(request).filter((name) => NAMED.test(name));
const write = call('Write', { file_path: 'a', content: 'new' });
const exit = call('ExitPlanMode', { plan: '1. Write a.' });
const services = (own: Partial<LanguageServices> = {}) => ({
  ask: async () => [],
  errors: () => [],
  checked: async () => {},
  ...own,
});

test('a run has these tools only once a prompt, a command or plan mode calls for them', async () => {
  const project = makeProject({
    '.claude/commands/track.md': 'Track it with TaskCreate.',
    '.claude/agents/finder.md': agentFile('finder', {}, 'Prefer LSP to Grep.'),
    '.claude/agents/narrow.md': agentFile('narrow', { tools: 'Read' }, 'Use LSP and TaskCreate.'),
  });
  const { run, launch, engine, api } = await useEngine(project, () => 'Done.', {
    language: services(),
    answer: () => undefined,
  });
  const { id } = await run('Hello.');
  await run({ type: 'message', runId: id, content: '/track' });
  await engine.send({ type: 'configure', runId: id, mode: 'plan' });
  await run({ type: 'message', runId: id, content: 'Plan it.' });
  for (const agent of ['finder', 'narrow', 'Plan', 'guide']) await launch(agent);
  const tasks = ['TaskCreate', 'TaskUpdate', 'TaskGet', 'TaskList'];
  expect(api.requests.map(named)).toEqual([[], tasks, [...tasks, 'ExitPlanMode'], ['LSP'], [], [], []]);
});

test('plan mode ends only with the approval of the user, in the mode that they chose', async () => {
  const project = makeProject();
  const answers: Answer[] = [
    { kind: 'plan', feedback: 'Add a test.' },
    { kind: 'plan', mode: 'acceptEdits' },
  ];
  const script = byTurn(together(exit, write), together(exit, write), exit, 'Done.');
  const { run, api, prompts } = await useEngine(project, script, { answer: () => answers.shift() });
  expect(await run('Go.', { mode: 'plan' })).toMatchObject({ status: 'completed', mode: 'acceptEdits' });
  expect(allResults(api.requests.at(-1)!).map(({ text }) => text)).toEqual(
    ['They say: Add a test.', 'plan mode', 'approved', 'Created a', 'not on'].map((part) =>
      expect.stringContaining(part),
    ),
  );
  expect(prompts).toMatchObject(Array(2).fill({ kind: 'plan', plan: '1. Write a.' }));
});

test('a plan that waited when the window closed is put to the user again', async () => {
  const project = makeProject();
  const first = await useEngine(project, byTurn(exit, 'Done.'), { answer: () => undefined });
  const runId = await first.engine.send({ type: 'chat', content: 'Go.', mode: 'plan' });
  await expect.poll(() => first.prompts, { timeout: 30_000 }).toHaveLength(1);
  await first.engine.close();
  await first.engine.send({ type: 'resume', runId });
  await expect.poll(() => first.prompts, { timeout: 30_000 }).toHaveLength(2);
  expect(first.engine.tree(runId).mode).toBe('plan');
});

test('the Task tools work on the to-do list, in order and across answers', async () => {
  const create = (subject: string) => call('TaskCreate', { subject, description: `How to ${subject}` });
  const update = (input: object) => call('TaskUpdate', input);
  const script = byTurn(
    together(call('TodoWrite', { todos: [{ content: 'read', status: 'completed' }] }), create('build'), create('ship')),
    'Listed.',
    together(update({ taskId: 2, addBlocks: ['3'], owner: 'me' }), call('TaskList'), call('TaskGet', { taskId: '#3' })),
    together(
      update({ taskId: '2', status: 'completed' }),
      update({ taskId: '1', status: 'deleted' }),
      update({ taskId: '9' }),
      call('TaskList'),
    ),
    'Done.',
  );
  const { run, api } = await useEngine(makeProject(), script);
  const { id } = await run('Use TaskCreate.');
  await run({ type: 'message', runId: id, content: 'Go on.' });
  expect(
    allResults(api.requests.at(-1)!)
      .map(({ text }) => text)
      .slice(4),
  ).toEqual([
    '#1 [completed] read\n#2 [pending] build (me)\n#3 [pending] ship (waits for #2)',
    '#3 [pending] ship (waits for #2)\nHow to ship',
    '#2 [completed] build (me)',
    'Task #1 deleted.',
    'There is no task 9. The ids are: 2, 3.',
    '#2 [completed] build (me)\n#3 [pending] ship',
  ]);
});

test('LSP shows no denied file, and no code from outside the workspace', async () => {
  const deny = { permissions: { deny: ['Read(private.ts)'] } };
  const project = makeProject({
    'a.ts': 'one\n  two()',
    'private.ts': 'two',
    '../out.ts': 'two',
    '.claude/settings.json': deny,
  });
  const at = (file: string, line: number) => ({ path: project.path(file), line, character: 3 });
  const language = services({ ask: async () => [at('a.ts', 2), at('private.ts', 1), at('../out.ts', 1)] });
  const ask = (input: object) =>
    call('LSP', { operation: 'findReferences', filePath: 'a.ts', line: 2, character: 3, ...input });
  const calls = [ask({}), ask({ filePath: 'private.ts' }), ask({ line: undefined })];
  const { texts } = await drive(project, calls, { language, agent: { tools: 'LSP' }, mode: 'default' });
  expect(texts).toEqual([
    `a.ts:2:3 two()\n${project.path('../out.ts')}:1:3`,
    expect.stringContaining('is denied'),
    'findReferences needs a line and a character.',
  ]);
});

test('after its edits an agent hears of each new error once, and of no old one', async () => {
  const project = makeProject({ a: 'bad old\nfine\nfine too' });
  const errors = (path: string): CodeFact[] =>
    project
      .read('a')
      .split('\n')
      .flatMap((text, index) => (text.startsWith('bad') ? { path, line: index + 1, character: 1, text } : []));
  const edit = (old_string: string, new_string: string) => call('Edit', { file_path: 'a', old_string, new_string });
  const steps = [
    together(edit('bad old', 'top\nbad old'), edit('fine too', 'bad brief'), edit('bad brief', 'bad new')),
    edit('fine', 'good'),
  ];
  const { requests } = await drive(project, steps, { language: services({ errors }) });
  expect(requests.slice(1).map(lastText)).toEqual([
    'The editor finds new errors in files that you changed:\na:4 bad new',
    '',
  ]);
});
