// One suite, run by `claude plugin eval` and by `deputy eval` on the same scripted model. It needs the registry.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { claudeProgram } from '../../bench/programs.ts';
import {
  type Answer,
  call,
  delegate,
  httpError,
  type Request,
  systemText,
  toolNames,
  turnOf,
} from '../stand-in/server.ts';
import { useStandIn } from '../support/api.ts';
import { runCli } from '../support/cli.ts';
import { agentFile, makeProject } from '../support/project.ts';

const graders = (folder: string, all: Record<string, object>) =>
  Object.fromEntries(
    Object.entries(all).map(([name, settings]) => {
      const lines = Object.entries(settings).map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`);
      return [`evals/${folder}/graders/${name}.md`, `---\n${lines.join('')}---\n`];
    }),
  );

const SUITE = {
  '.claude-plugin/plugin.json': { name: 'shop' },
  'agents/auditor.md': agentFile('auditor', { tools: 'Glob' }),
  'evals/write/prompt.md': '---\nruns: 2\nallowed_tools: [Write, Read]\n---\nPLAY-WRITE',
  'evals/write/baseline.jsonl': '{"type":"assistant","message":{"role":"assistant","content":"Saved."}}\n',
  'evals/write/graders/body.md': '---\ntype: regex\nflags: i\n---\nsaved IT\n',
  ...graders('write', {
    absent: { type: 'regex', pattern: 'Saved', match: 'not_contains', weight: 3 },
    twice: { type: 'regex', pattern: 'it', match: 'count:2' },
    once: { type: 'regex', pattern: 'it', match: 'count:1' },
    content: { type: 'regex', pattern: '^hi$', target: { source: 'file', path: 'sub/a.txt' } },
    'no-file': { type: 'regex', pattern: 'x', match: 'not_contains', target: { source: 'file', path: 'b.txt' } },
    listed: { type: 'regex', pattern: '^sub/a.txt$', flags: 'm', target: 'files' },
    traced: { type: 'regex', pattern: '"name":"Write"', target: 'trace' },
    'no-prompt': { type: 'regex', pattern: 'PLAY-WRITE', target: 'trace' },
    deep: { type: 'file_exists', path: '**/*.txt' },
    shallow: { type: 'file_exists', path: '*.txt' },
    unwanted: { type: 'file_exists', path: 'sub/*', exists: false },
    input: { type: 'tool_used', tool: 'Write', input_match: '"content":"hi"' },
    often: { type: 'tool_used', tool: 'Write', min: 2 },
    never: { type: 'tool_used', tool: 'Grep', min: 0, max: 0 },
    'half-never': { type: 'tool_used', tool: 'Grep', max: 0 },
    order: { type: 'tool_order', before: { tool: 'Write', input_match: 'sub' }, after: 'Read' },
    reversed: { type: 'tool_order', before: 'Read', after: 'Write' },
    uncalled: { type: 'tool_order', before: 'Write', after: 'Grep' },
    liked: { type: 'llm', criteria: 'It is polite.' },
    disliked: { type: 'llm', criteria: 'It is IMPOSSIBLE.' },
    'as-good': { type: 'baseline', baseline_file: 'baseline.jsonl', criteria: 'It is polite.' },
  }),
  'evals/delegates/case.yaml': `schema_version: "1.1"
name: delegates
runs: 1
execution:
  prompt: PLAY-DELEGATE
context:
  scaffold_script: start.sh
graders:
  - { name: chosen, type: tool_used, tool: Agent, input_match: "shop:auditor" }
  - { name: child, type: tool_used, tool: Glob }
  - { name: scaffolded, type: regex, pattern: ready, target: { source: file, path: start.txt } }
  - { name: not-created, type: file_exists, path: start.txt }
`,
  'evals/delegates/start.sh': '#!/bin/bash\necho ready > start.txt\n',
  'evals/endless/prompt.md': '---\nruns: 1\nmax_turns: 2\n---\nPLAY-LOOP',
  ...graders('endless', { looks: { type: 'tool_used', tool: 'Glob', min: 2, max: 2 } }),
  'evals/broken/prompt.md': '---\nruns: 1\n---\nPLAY-ERROR',
  ...graders('broken', { quiet: { type: 'tool_used', tool: 'Glob', min: 0, max: 0 } }),
};

function play(request: Request): Answer {
  const text = JSON.stringify(request.messages);
  if (toolNames(request).length === 0) return text.includes('IMPOSSIBLE') ? 'FAIL' : 'PASS';
  const glob = call('Glob', { pattern: '*' });
  const plays = {
    WRITE: [
      call('Write', { file_path: 'sub/a.txt', content: 'hi' }),
      call('Read', { file_path: 'sub/a.txt' }),
      'Saved it, and read it.',
    ],
    DELEGATE: [delegate('shop:auditor', 'Look around', { run_in_background: false }), 'Audited.'],
    LOOP: [glob],
    ERROR: [httpError(400, 'No.')],
  };
  const steps = systemText(request).includes('You are auditor.')
    ? [glob, 'Looked.']
    : plays[/PLAY-([A-Z]+)/.exec(text)[1]];
  return steps[Math.min(turnOf(request), steps.length) - 1];
}

/** Each case's score, and the verdict of each grader in each attempt. */
const verdicts = (cases, scoreOf, runsOf) =>
  Object.fromEntries(
    cases.map((each) => [
      each.name,
      {
        score: scoreOf(each).toFixed(6),
        runs: runsOf(each).map((run) => Object.fromEntries(run.graders.map(({ name, passed }) => [name, passed]))),
      },
    ]),
  );

test('one suite gets the same verdicts from Claude Code and from Deputy', { timeout: 600_000 }, async () => {
  const project = makeProject(SUITE);
  const api = await useStandIn(play);
  const options = [
    '--no-publish',
    '--trust-plugin',
    '--scaffold',
    '--ablation',
    'none',
    '--model',
    'sonnet',
    '--json',
    'theirs.json',
  ];
  const env = { ...project.env, ...api.env, SHELL: '/bin/bash', CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' };
  const running = promisify(execFile)(
    await claudeProgram(),
    ['plugin', 'eval', '.', ...options, '--allow-tools', 'Write'],
    { cwd: project.dir, env },
  );
  running.child.stdin.end();
  const { code, stderr } = await running.catch((error) => error);
  expect(code, stderr).toBe(1);
  const theirs = verdicts(
    JSON.parse(project.read('theirs.json')).cases,
    (each) => each.aggregates.score,
    (each) => each.arms.with,
  );

  const result = await runCli(project, ['eval', '--trust', '--json'], { api });
  expect(
    verdicts(
      result.json().cases,
      (each) => each.score,
      (each) => each.runs,
    ),
  ).toEqual(theirs);
  expect(result.exitCode).toBe(1);
  expect(theirs).toMatchObject({
    broken: { score: '0.000000' },
    delegates: { score: '0.750000' },
    endless: { score: '1.000000' },
  });
});
