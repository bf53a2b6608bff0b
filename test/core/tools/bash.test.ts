import { expect, test } from 'vitest';
import {
  allResults,
  byTurn,
  call,
  delegate,
  lastResults,
  type Request,
  taskText,
  together,
} from '../../stand-in/server.ts';
import { useStandIn } from '../../support/api.ts';
import { startCli } from '../../support/cli.ts';
import { useEngine } from '../../support/engine.ts';
import { agentFile, makeProject } from '../../support/project.ts';
import { drive } from './drive.ts';
import { allEnded, SLEEPERS, started } from './processes.ts';

const bash = (command: string, more = {}) => call('Bash', { command, ...more });
const fileIn = (text = '') => /\S+\.txt/.exec(text)?.[0] ?? '';

test('gives output and errors in order, from a new shell each time', async () => {
  const project = makeProject(
    { 'src/a': '', '.claude/settings.json': { env: { COLOUR: 'green' } } },
    { env: { ANTHROPIC_API_KEY: 'sk-dummy' }, home: { '.bashrc': 'echo from-bashrc' } },
  );
  const { results } = await drive(project, [
    bash('cd src; echo 1; echo 2 >&2; printf "\\033[31m3\\033[0m"; exit 4'),
    bash('pwd; cat; echo "$COLOUR[$ANTHROPIC_API_KEY]"'),
    bash('no-such-program'),
    bash('true'),
  ]);
  expect(results).toMatchObject([
    { text: '1\n2\n3\n[Exit code 4]', isError: true },
    { text: `${project.dir}\ngreen[]`, isError: false },
    { text: expect.stringMatching(/^.*command not found\n\[Exit code 127\]$/) },
    { text: '(no output)' },
  ]);
});

test('bounds long output, and the agent can read the rest without asking', async () => {
  const project = makeProject({}, { overrides: { allow: ['Bash'] } });
  const readOn = (request: Request) =>
    call('Read', { file_path: fileIn(lastResults(request)[0]?.text), offset: 50_000, limit: 1 });
  const { texts } = await drive(project, [bash('seq 100000'), readOn], { mode: 'default' });
  expect(texts[0]).toMatch(/^1\n2\n.*characters left out.*\n100000$/s);
  expect(texts[0]?.length).toBeLessThan(31_000);
  expect(texts[1]).toMatch(/^50000\t50000\n/);
});

test('a hung command times out, with all that it started', async () => {
  const project = makeProject();
  const look = async () => {
    await allEnded(project, 2);
    return bash('true');
  };
  const command = `timeout 300 sleep 300 & echo $! >> pids; trap '' TERM; echo $$ >> pids; echo begun; sleep 300`;
  const { results } = await drive(project, [bash(command, { timeout: 1000 }), look]);
  expect(results[0]).toMatchObject({ isError: true, text: expect.stringMatching(/^begun\n.*Timed out after 1s/s) });
  expect(results[1]).toMatchObject({ isError: false });
});

test('what a command leaves running lasts until the run ends', async () => {
  const project = makeProject();
  const { texts } = await drive(project, [bash(SLEEPERS), bash('kill -0 $(cat pids) && echo alive')]);
  expect(texts[1]).toBe('alive');
  await allEnded(project, 3);
});

test.each(['SIGINT', 'SIGKILL'] as const)('no process is left when Deputy gets %s', async (signal) => {
  const project = makeProject();
  const api = await useStandIn(byTurn(bash(`${SLEEPERS}\necho $$ >> pids; wait`)));
  const { child, result } = startCli(project, ['run', 'Go', '--permission-mode', 'bypassPermissions'], { api });
  await started(project, 4);
  child.kill(signal);
  await result;
  await allEnded(project, 4);
  expect(api.requests).toHaveLength(1);
});

test.each(['TaskStop', 'kill'])('a background job reports its end, and %s stops it', async (way) => {
  const project = makeProject();
  const stop = async (request: Request) => {
    await started(project, 1);
    const text = allResults(request)[1]?.text ?? '';
    return way === 'kill'
      ? bash(/kill .*/.exec(text)?.[0] ?? '')
      : call('TaskStop', { task_id: /job-\w+/.exec(text)?.[0] });
  };
  const steps = [
    bash('echo built; exit 3', { run_in_background: true }),
    bash('sleep 300 & echo $! >> pids; wait', { run_in_background: true }),
    stop,
    () => allEnded(project, 1).then(() => bash('true')),
  ];
  const { texts, requests } = await drive(project, steps, { agent: { tools: 'Bash, Agent' } });
  expect(texts).toHaveLength(4);
  expect(project.read(fileIn(texts[0]))).toBe('built\n');
  expect(JSON.stringify(requests.at(-1)).match(/has ended: Exit code 3/g)).toHaveLength(1);
});

test('while a command hangs, its output shows, a sibling finishes, and Stop works', async () => {
  const project = makeProject({ '.claude/agents/worker.md': agentFile('worker') });
  const script = (request: Request) =>
    ({ Hang: bash('echo begun; echo $$ >> pids; sleep 300'), Answer: 'Forty-two.' })[taskText(request)] ??
    together(delegate('worker', 'Hang'), delegate('worker', 'Answer'));
  const { engine } = await useEngine(project, script);
  let streamed = '';
  engine.subscribe((update) => {
    if (update.type === 'output') streamed += update.text;
  });
  const runId = await engine.send({ type: 'chat', content: 'Go', mode: 'bypassPermissions' });
  await started(project, 1);
  await expect.poll(() => [streamed, engine.tree(runId).children[1]?.result]).toEqual(['begun\n', 'Forty-two.']);
  await engine.send({ type: 'stop', runId });
  expect((await engine.settled(runId)).children.map(({ status }) => status)).toEqual(['cancelled', 'completed']);
  await allEnded(project, 1);
});
