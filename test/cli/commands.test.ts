import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { taskText } from '../stand-in/request.ts';
import { byTurn, call } from '../stand-in/script.ts';
import { useStandIn } from '../support/api.ts';
import { runCli } from '../support/cli.ts';
import { hookOn } from '../support/plugin.ts';
import { makeProject } from '../support/project.ts';

const SHIP = {
  '.claude/commands/ship.md': '---\ndescription: Ships\nallowed-tools: Bash(touch:*)\n---\n!`touch made` Ship $0.',
};

test("a project's command needs trust only when it is used, and a near miss is refused", async () => {
  const project = makeProject(SHIP);
  const api = await useStandIn(byTurn(call('Skill', { skill: 'ship' }), 'Done.'));
  const run = (...args: string[]) => runCli(project, ['run', ...args], { api });
  expect(await run('/shpi')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('Did you mean /ship?') });
  expect(await run('/ship it')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('touch made') });
  expect(api.requests).toEqual([]);
  await run('Ship it.', '--allowed-tools', 'Skill');
  expect([api.requests.length, existsSync(project.path('made'))]).toEqual([2, false]);
  await run('/ship it', '--trust');
  expect([taskText(api.requests[2]), existsSync(project.path('made'))]).toEqual([
    '/ship it\n(no output) Ship it.',
    true,
  ]);
});

test('run starts a workflow by its name, and commands lists both', async () => {
  const workflow =
    'name: greet\ninputs:\n  who: {}\nsteps:\n  - id: a\n    agent: Explore\n    prompt: Greet {{inputs.who}}\n';
  const project = makeProject({ ...SHIP, '.deputy/workflows/greet.yaml': workflow });
  expect((await runCli(project, ['commands', '--json'])).json()).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ name: 'ship', description: 'Ships', source: 'project', status: 'active' }),
      expect.objectContaining({ name: 'greet', file: project.path('.deputy/workflows/greet.yaml'), status: 'active' }),
    ]),
  );
  const api = await useStandIn(byTurn('Hello.'));
  expect((await runCli(project, ['run', '/greet Ada'], { api })).exitCode).toBe(0);
  expect(taskText(api.requests[0])).toContain('Greet Ada');
});

test("check covers every part of a plugin's repository", async () => {
  const project = makeProject({
    '.claude-plugin/plugin.json': { name: 'kit', commands: ['./cmd', './gone'], skils: './more', lspServers: {} },
    'hooks/hooks.json': { hooks: hookOn('PreToolUse', '${CLAUDE_PLUGIN_ROOT}/guard.sh') },
    'cmd/ship.md': '---\nargument-hint: [file]\nallowed-tools: Raed\ncontext: fork\nagent: nobody\n---\nShip $1',
    'skills/pdf/SKILL.md': '---\nmodel: hiaku\n---\nRead.',
    'skills/pdf/agents/notes.md': 'Notes.',
    'README.md': 'A plugin.',
  });
  const rows = (await runCli(project, ['check', '--json'])).json<{ file: string; line: number; code: string }[]>();
  expect(rows.map(({ file, line, code }) => `${file}:${line} ${code}`)).toEqual([
    '.claude-plugin/plugin.json:5 plugin-path',
    '.claude-plugin/plugin.json:7 unknown-field',
    '.claude-plugin/plugin.json:8 claude-code-only',
    'cmd/ship.md:3 unknown-tool',
    'cmd/ship.md:5 missing-agent',
    'cmd/ship.md:7 argument-position',
    'hooks/hooks.json:8 missing-script',
    'skills/pdf/SKILL.md:2 unknown-model',
  ]);
});
