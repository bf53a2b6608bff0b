import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { discardWorktree, recoverWorktree, revertEdits } from '../../../src/core/worktrees/index.ts';
import { runsOf } from '../../../src/protocol/tree.ts';
import * as model from '../../stand-in/server.ts';
import { useEngine } from '../../support/engine.ts';
import { agentFile, makeProject, type Project } from '../../support/project.ts';
import { checkoutOf, lines, siteOf } from './bench.ts';

const { byTurn, call, delegate, gate, lastResults, systemText, taskText, together } = model;
const write = (file_path: string, content: string) => call('Write', { file_path, content });

function projectOf({ git = true } = {}): Project {
  const files = {
    '.claude/agents/fixer.md': agentFile('fixer', { isolation: 'worktree', tools: 'Read, Write, Bash, Agent' }),
    '.claude/agents/helper.md': agentFile('helper'),
    'a.txt': lines(),
  };
  return makeProject(files, { git, overrides: { allow: ['Edit', 'Write', 'Bash'] } });
}

function byAgent(scripts: Record<string, model.Script>): model.Script {
  return (request) =>
    (scripts[/You are (fixer|helper)\./.exec(systemText(request))?.[1] ?? 'main'] ?? byTurn(''))(request);
}

test('twenty agents started together get twenty worktrees and leave the checkout byte-identical', {
  timeout: 90_000,
}, async () => {
  const project = projectOf();
  project.write({ 'a.txt': 'uncommitted', 'untracked.txt': 'mine' });
  const before = checkoutOf(project);
  const everyone = gate();
  let arrived = 0;
  const fixer = async (request: model.Request) => {
    await everyone.opened;
    const number = Number(/Task (\d+)/.exec(taskText(request))?.[1]);
    return number % 2 ? write(`${number}.txt`, 'work') : 'Nothing to do.';
  };
  const tasks = Array.from({ length: 20 }, (_, number) => delegate('fixer', `Task ${number}`));
  const script = byAgent({ main: byTurn(together(...tasks), 'Done.'), fixer: byTurn(fixer, 'Done.') });
  const { engine, run, api } = await useEngine(project, script, { limits: { concurrency: 20, budgetUsd: 100 } });
  engine.subscribe((update) => {
    if (update.type === 'event' && update.event.type === 'worktree' && ++arrived === 20) everyone.open();
  });
  const { children } = await run('Go.');

  expect(new Set(children.map(({ worktree }) => worktree?.path)).size).toBe(20);
  for (const { title, status, worktree } of children) {
    const number = Number(title.slice('Task '.length));
    expect([status, worktree?.changedFiles]).toEqual(['completed', number % 2 ? [`${number}.txt`] : []]);
    expect(existsSync(worktree?.path ?? '')).toBe(number % 2 === 1);
  }
  expect(project.git('branch', '--list', 'deputy/*').split('\n')).toHaveLength(10);
  expect(checkoutOf(project)).toEqual(before);
  project.git('fsck', '--strict');
  expect(JSON.stringify(api.requests.at(-1)?.messages.at(-1))).toContain('deputy worktree apply');
});

test('an agent that gets no worktree fails before any request', async () => {
  const { launch, api } = await useEngine(projectOf({ git: false }), byTurn(write('b.txt', 'b')));
  expect(await launch('fixer')).toMatchObject({ status: 'failed', reason: expect.stringContaining('git repository') });
  expect(api.requests).toEqual([]);
});

/** A project whose checkout goes on only once the model has been asked, and then ends with this command. */
async function slowToCheckOut(ending: string, script: model.Script) {
  const project = projectOf();
  const asked = join(project.scratch, 'asked');
  project.write('.gitattributes', 'a.txt filter=slow');
  project.git('config', '--global', 'filter.slow.smudge', `until [ -e '${asked}' ]; do sleep 0.05; done; ${ending}`);
  project.git('config', '--global', 'filter.slow.clean', 'cat');
  project.git('config', '--global', 'filter.slow.required', 'true');
  const deputy = await useEngine(project, (request) => {
    project.write(asked, '');
    return script(request);
  });
  return { project, ...deputy };
}

test('the model is asked while the files are checked out, and its calls wait for them', async () => {
  const { launch, api } = await slowToCheckOut(
    'sleep 0.5; cat',
    byTurn(call('Bash', { command: 'cat a.txt' }), 'Done.'),
  );
  expect(await launch('fixer')).toMatchObject({ status: 'completed', worktree: { changedFiles: [] } });
  expect(api.requests.flatMap(lastResults)).toMatchObject([{ text: lines().trim() }]);
});

test('a checkout that fails after the first request fails the run, and leaves nothing', async () => {
  const { project, launch } = await slowToCheckOut('exit 1', byTurn(write('b.txt', 'b'), 'Done.'));
  expect(await launch('fixer')).toMatchObject({ status: 'failed', reason: expect.stringContaining('smudge') });
  expect([project.git('branch'), existsSync(project.path('b.txt'))]).toEqual(['* main', false]);
});

test('hooks at the start see the files', async () => {
  const project = projectOf();
  const hooks = [{ type: 'command', command: 'cp a.txt seen.txt' }];
  project.write('.claude/settings.json', { hooks: { SubagentStart: [{ hooks }] } });
  const { launch } = await useEngine(project, byTurn('Done.'));
  expect((await launch('fixer')).worktree?.changedFiles).toEqual(['seen.txt']);
});

test('the shell and children work in the worktree, and file tools refuse the main checkout', async () => {
  const project = projectOf();
  const before = checkoutOf(project);
  let refusal: model.ToolResult | undefined;
  const fixer = byTurn(
    write(project.path('escape.txt'), 'x'),
    (request) => {
      [refusal] = lastResults(request);
      return together(call('Bash', { command: 'echo hi > shell.txt' }), delegate('helper', 'Help.'));
    },
    'Done.',
  );
  const { launch } = await useEngine(project, byAgent({ fixer, helper: byTurn(write('child.txt', 'c'), 'Done.') }));
  expect((await launch('fixer')).worktree?.changedFiles).toEqual(['child.txt', 'shell.txt']);
  expect(refusal?.isError).toBe(true);
  expect(checkoutOf(project)).toEqual(before);
});

test("the parent cannot merge the snapshot into the user's history", async () => {
  const project = projectOf();
  project.write('private.txt', 'uncommitted');
  const merge: model.Script = (request) =>
    call('Bash', {
      command: `git add -A && git merge ${/deputy\/[\w-]+-1/.exec(lastResults(request)[0]?.text ?? '')?.[0]}`,
    });
  const script = byAgent({
    main: byTurn(delegate('fixer', 'Fix.'), merge, 'Done.'),
    fixer: byTurn(write('b.txt', 'b'), 'Done.'),
  });
  const { run, eventsOf } = await useEngine(project, script);
  const { id } = await run('Go.');
  expect(eventsOf(id, 'permission').at(-1)).toMatchObject({ decision: 'deny' });
  expect(project.git('log', '--format=%s')).toBe('Start');
});

test('Stop keeps the work of an agent and of its child', async () => {
  const project = projectOf();
  const written = gate();
  const hang: model.Script = () => {
    written.open();
    return model.silence();
  };
  const script = byAgent({ fixer: byTurn(delegate('helper', 'Help.')), helper: byTurn(write('child.txt', 'c'), hang) });
  const { engine } = await useEngine(project, script);
  const runId = await engine.send({ type: 'launch', agent: 'fixer', task: 'Go.' });
  await written.opened;
  await engine.send({ type: 'stop', runId });
  const tree = await engine.settled(runId);
  expect(runsOf(tree).map(({ status }) => status)).toEqual(['cancelled', 'cancelled']);
  expect(project.git('show', `${tree.worktree?.branch}:child.txt`)).toBe('c');
  expect(project.read(join(tree.worktree?.path ?? '', 'child.txt'))).toBe('c');
});

test("reverting keeps what the user wrote between two of a run's edits", async () => {
  const project = projectOf();
  const read = call('Read', { file_path: 'a.txt' });
  const userEdits: model.Script = () => {
    project.write('a.txt', 'first, and the user');
    return read;
  };
  const { launch } = await useEngine(
    project,
    byTurn(read, write('a.txt', 'first'), userEdits, write('a.txt', 'second'), write('a.txt', 'third'), 'Done.'),
  );
  const { id } = await launch('helper');
  const path = project.path('a.txt');
  expect(revertEdits(project.workspace, id)).toEqual({ reverted: [path], left: [{ path, why: 'edited' }] });
  expect(project.read('a.txt')).toBe('first, and the user');
});

test('what an agent writes among ignored caches is work, also beside other changes and through a discard', async () => {
  const project = projectOf();
  project.write('.gitignore', 'coverage\ntarget\n');
  const command = 'mkdir target && echo notes > target/notes.md';
  const { launch } = await useEngine(
    project,
    byTurn(write('coverage/report.md', 'report'), call('Bash', { command }), write('b', 'b'), 'Done.'),
  );
  const { id, worktree } = await launch('fixer');
  expect(worktree?.changedFiles).toEqual(['b', 'coverage/report.md', 'target/notes.md']);
  await discardWorktree(siteOf(project), id);
  const { path } = await recoverWorktree(siteOf(project), project.config.settings(), id);
  expect(project.read(join(path, 'coverage/report.md'))).toBe('report');
});

test("an isolated agent's hooks work in its worktree", async () => {
  const project = projectOf();
  const hook = { type: 'command', command: 'cp new.txt seen-by-hook.txt' };
  project.write('.claude/settings.json', { hooks: { PostToolUse: [{ matcher: 'Write', hooks: [hook] }] } });
  const before = checkoutOf(project);
  const { launch } = await useEngine(project, byTurn(write('new.txt', 'work'), 'Done.'));
  expect((await launch('fixer')).worktree?.changedFiles).toEqual(['new.txt', 'seen-by-hook.txt']);
  expect(checkoutOf(project)).toEqual(before);
});
