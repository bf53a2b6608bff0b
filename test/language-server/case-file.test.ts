import { expect, test } from 'vitest';
import { agentFile, makeProject } from '../support/project.ts';
import { startServer } from './session.ts';

const setUp = () =>
  startServer(makeProject({ '.claude/agents/finder.md': agentFile('finder'), 'evals/one/prompt.md': 'Find it.' }));

test("a case's files complete their keys, a grader's own options, tools and agents", async () => {
  const { show } = await setUp();
  const labels = async (file: string, text: string) => (await show(`evals/one/${file}`, text)).labels();
  expect(await labels('deputy.yaml', 'agent: ▮')).toContain('finder');
  expect(await labels('deputy.yaml', 'agent: finder\n▮')).toContain('graders');
  expect(await labels('deputy.yaml', 'graders:\n  - type: ▮')).toEqual(expect.arrayContaining(['command', 'regex']));
  expect(await labels('deputy.yaml', 'graders:\n  - type: cost\n  - type: turns\n    ▮\n  - type: regex')).toEqual([
    'max',
    'name',
    'weight',
    'arm',
  ]);
  expect(await labels('deputy.yaml', 'graders:\n  - type: findings\n    expect:\n      - ▮')).toContain('end_line');
  expect(await labels('graders/a.md', '---\ntype: ▮\n---\n')).toEqual([
    'regex',
    'tool_used',
    'tool_order',
    'file_exists',
    'llm',
    'baseline',
  ]);
  expect(await labels('graders/a.md', '---\ntype: tool_used\ntool: ▮\n---\n')).toContain('Bash');
  expect(await labels('graders/a.md', '---\ntype: regex\ntarget: ▮\n---\n')).toEqual([
    'last_message',
    'trace',
    'files',
    'mock_calls',
  ]);
  expect(await labels('prompt.md', '---\nruns: 1\n---\n▮')).toEqual([]);
  expect((await (await show('evals/one/prompt.md', '---\nru▮ns: 1\n---\n')).hover()).value).toContain('Default: 3');
});

test('a mistake in unsaved text is marked, with a fix', async () => {
  const { show } = await setUp();
  const file = await show('evals/one/deputy.yaml', 'graders:\n  - type: command\n    run: ls\n    wie▮ght: 2\n');
  await expect.poll(file.flagged).toEqual(['wieght']);
  expect((await file.fixes())[0].result).toContain('weight: 2');
});
