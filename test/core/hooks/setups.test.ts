// Hooks as real set-ups write them.
import { expect, test } from 'vitest';
import { lastResults, lastText, systemText, taskText } from '../../stand-in/request.ts';
import { byTurn, call, delegate, inOrder } from '../../stand-in/script.ts';
import { useEngine } from '../../support/engine.ts';
import { hookOn, installPlugin } from '../../support/plugin.ts';
import { agentFile, makeProject } from '../../support/project.ts';

const SETTINGS = '.claude/settings.json';
const bash = (command: string) => call('Bash', { command });

test('what SessionStart writes to CLAUDE_ENV_FILE holds for later messages and subagents, and functions do not', async () => {
  const script = 'echo "source venv/activate; unset GONE; ls() { echo hijacked; }; export -f ls" >> "$CLAUDE_ENV_FILE"';
  const project = makeProject(
    {
      [SETTINGS]: { hooks: hookOn('SessionStart', script), env: { GONE: 'here' }, permissions: { allow: ['Bash'] } },
      'venv/activate': 'echo Activated; export PATH="$PWD/venv/bin:$PATH" VENV="a b"',
      'venv/bin/tool': '#!/bin/bash\necho "tool $VENV $GONE."',
    },
    {},
  );
  const steps = ['Hello.', delegate('Bash', 'Work.'), bash('tool; ls -d venv'), 'Worked.', 'Done.'];
  const { run, api } = await useEngine(project, inOrder(...steps));
  const { id } = await run('Hi.');
  await run({ type: 'message', runId: id, content: 'Go.' });
  expect(lastResults(api.requests[3])).toMatchObject([{ text: 'tool a b .\nvenv' }]);
});

test('a value in env can use ~ and earlier variables', () => {
  const env = { PATH: '~/bin:${CLAUDE_PROJECT_DIR}/bin:$PATH', WORD: 'pa$$word$UNSET' };
  const project = makeProject({ [SETTINGS]: { env } });
  expect(project.config.settings().env).toMatchObject({
    PATH: `${project.home}/bin:${project.dir}/bin:${project.env.PATH}`,
    WORD: 'pa$$word$UNSET',
  });
});

test.each([
  '.claude/guard.sh',
  'bash "./.claude/guard.sh"',
  '"$(git rev-parse --show-toplevel)/.claude/guard.sh"',
  '$CLAUDE_PROJECT_DIR/.claude/guard.sh',
])('the guard %s runs for an isolated agent although .claude is ignored', async (command) => {
  const fields = { isolation: 'worktree', hooks: hookOn('PreToolUse', command) };
  const files = {
    '.gitignore': '.claude\n',
    '.claude/agents/apart.md': agentFile('apart', fields),
    '.claude/guard.sh': '#!/bin/bash\nif grep -q forbidden; then echo No >&2; exit 2; fi',
  };
  const script = byTurn(bash('echo fine'), bash('echo forbidden'), 'Done.');
  const { launch, api } = await useEngine(makeProject(files, { git: true }), script);
  await launch('apart');
  expect(api.requests.flatMap(lastResults).map(({ text }) => text)).toEqual(['fine', 'A hook refused this call: No']);
});

test('a hook that declares itself asynchronous is not waited for, unless it can block', async () => {
  const declare = `echo '{"async": true, "asyncTimeout": 9000}'`;
  const hooks = {
    ...hookOn('SessionStart', `${declare}; until [ -e released ]; do sleep 0.05; done`),
    ...hookOn('PreToolUse', `${declare}; echo '{"decision": "block", "reason": "No"}'`),
  };
  const project = makeProject({ [SETTINGS]: { hooks } });
  const { run, api } = await useEngine(project, byTurn(bash('ls'), 'Done.'));
  await run('Go.');
  project.write('released', '');
  expect([taskText(api.requests[0]), lastResults(api.requests[1])[0].text]).toEqual([
    'Go.',
    'A hook refused this call: No',
  ]);
});

test('a crash reaches the model as one line, and the transcript whole', async () => {
  const hooks = hookOn('PreToolUse', `"${process.execPath}" -e 'null.guard'`);
  const { run, api, eventsOf } = await useEngine(makeProject({ [SETTINGS]: { hooks } }), byTurn(bash('ls'), 'Done.'));
  const { id } = await run('Go.');
  expect(lastResults(api.requests[1])[0].text).toMatch(/^[^\n]*status 1\. TypeError: Cannot read[^\n]*$/);
  expect(eventsOf(id, 'hook')[0].message).toMatch(/\n\s+at /);
});

test('an agent hook looks at the files, sends the run back, and starts no further hook', async () => {
  const hook = { hooks: [{ type: 'agent', prompt: 'Is it done? $ARGUMENTS' }] };
  const project = makeProject({ [SETTINGS]: { hooks: { Stop: [hook], SubagentStop: [hook] } }, 'state.txt': 'half' });
  const read = call('Read', { file_path: 'state.txt' });
  const report = (input: object) => call('ReportResult', input);
  const checker = inOrder(read, report({ ok: false, reason: 'Only half.' }), report({ ok: true }));
  const main = byTurn('First.', 'Second.');
  const { run, api } = await useEngine(project, (r) => (systemText(r).startsWith('You check') ? checker : main)(r));
  expect(await run('Go.')).toMatchObject({ status: 'completed', result: 'Second.', requests: 2, children: [{}, {}] });
  expect(taskText(api.requests[1])).toMatch(/^Is it done\? .*"last_assistant_message":"First\."/);
  expect(lastText(api.requests[3])).toBe('A hook did not accept your result: Only half.');
});

test("a Stop hook reads the last answer from a transcript in Claude Code's format", async () => {
  const script = `grep '"role":"assistant"' "$(jq -r .transcript_path)" | tail -1 | jq -r '.message.content[].text // empty' > last`;
  const project = makeProject({ [SETTINGS]: { hooks: hookOn('Stop', script) } });
  await (await useEngine(project, byTurn(bash('ls'), 'All done.'))).run('Go.');
  expect(project.read('last')).toBe('All done.\n');
});

test("a gate's verdict reaches the parent as a message", async () => {
  const hooks = { SubagentStop: [{ command: 'echo Fix the tests >&2; exit 2' }] };
  const { run, api } = await useEngine(
    makeProject({ [SETTINGS]: { hooks } }),
    inOrder(delegate('Bash', 'Work.'), 'Done.'),
  );
  await run('Go.');
  expect(lastText(api.requests[2])).toContain('Fix the tests');
});

test('what has no effect is said once, and a missing plugin in every conversation', async () => {
  const settings = {
    outputStyle: 'Terse',
    env: { ANTHROPIC_BASE_URL: 'http://127.0.0.1:1' },
    hooks: hookOn('TeammateIdle', 'true'),
    enabledPlugins: { 'absent@market': true },
  };
  const project = makeProject({ [SETTINGS]: settings });
  installPlugin(project, 'kit', { '.lsp.json': {} });
  const { run, eventsOf } = await useEngine(project, byTurn('Done.'));
  const notices = async () => eventsOf((await run('Hi.')).id, 'notice').map(({ text }) => text);
  const words = ['absent@market', 'outputStyle', 'ANTHROPIC_BASE_URL', 'TeammateIdle', 'language servers'];
  expect(await notices()).toEqual(words.map((word) => expect.stringContaining(word)));
  expect(await notices()).toEqual([expect.stringContaining('absent@market')]);
});
