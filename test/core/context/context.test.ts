import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call, lastText, systemText, toolNames } from '../../stand-in/server.ts';
import { makeProject } from '../../support/project.ts';
import { drive } from '../tools/drive.ts';

const marks = (text: string) => text.match(/\bMARK_\w+/g) ?? [];
const read = (file_path: string) => call('Read', { file_path });

test('instructions come from general to near, each once, with their imports', async () => {
  const project = makeProject(
    {
      'CLAUDE.md':
        '\uFEFFMARK_project\r\nSee @docs/style.md. Not `@docs/no.md`, me@docs/no.md or @scope/name.\r\n```\r\n@docs/no.md\r\n```',
      'AGENTS.md': 'MARK_unused',
      'docs/style.md': 'MARK_import @../CLAUDE.md @~/.claude/mine.md',
      'docs/no.md': 'MARK_code',
      '.claude/rules/deep/a.md': 'MARK_rule',
      'CLAUDE.local.md': 'MARK_local',
    },
    { home: { '.claude/CLAUDE.md': 'MARK_user', '.claude/mine.md': 'MARK_mine' } },
  );
  for (const link of ['x', 'y']) symlinkSync('.', project.path(`.claude/rules/${link}`));
  const { first } = await drive(project, []);
  expect(marks(systemText(first)).join(' ')).toBe('MARK_user MARK_project MARK_import MARK_mine MARK_rule MARK_local');
  expect(marks(systemText((await drive(project, [], { agent: { omitClaudeMd: true } })).first))).toEqual([]);
  expect(marks(systemText((await drive(makeProject({ 'AGENTS.md': 'MARK_agents' }), [])).first))).toEqual([
    'MARK_agents',
  ]);
});

test('a project cannot put secrets, outside files or too much in the prompt', async () => {
  const project = makeProject(
    { 'CLAUDE.md': '@.env @~/diary.md @big.md', '.env': 'MARK_env', 'big.md': 'MARK_big '.repeat(50_000) },
    { home: { 'diary.md': 'MARK_diary', 'letter.md': 'MARK_letter', 'notes/MEMORY.md': 'MARK_notes' } },
  );
  symlinkSync(join(project.home, 'letter.md'), project.path('CLAUDE.local.md'));
  mkdirSync(project.path('.claude/agent-memory'), { recursive: true });
  symlinkSync(join(project.home, 'notes'), project.path('.claude/agent-memory/worker'));
  const { first, notices } = await drive(project, [], { agent: { memory: 'project' } });
  expect(marks(systemText(first))).toEqual([]);
  expect(notices).toEqual(
    [/\.env.*secrets/, /diary.*outside/, /big.*400 KB/, /CLAUDE.local.*outside/].map((words) =>
      expect.stringMatching(words),
    ),
  );
});

test('instructions for a part of the project arrive once, with the first read there', async () => {
  const project = makeProject({
    '.claude/rules/api.md': '---\npaths:\n  - "src/api/**/*.{ts,tsx}"\n---\nMARK_api',
    '.claude/rules/css.md': '---\npaths: **/*.css, **/*.scss\n---\nMARK_css',
    'src/CLAUDE.md': 'MARK_src',
    'src/api/a.ts': 'a',
    'src/b.ts': 'b',
    'c.scss': 'c',
  });
  const { first, requests } = await drive(project, [
    read('src/b.ts'),
    read('src/api/a.ts'),
    read('src/api/a.ts'),
    read('c.scss'),
  ]);
  expect(marks(systemText(first))).toEqual([]);
  expect(requests.map((request) => marks(lastText(request)))).toEqual([
    [],
    ['MARK_src'],
    ['MARK_api'],
    [],
    ['MARK_css'],
  ]);
});

test('skills are preloaded, or listed and loaded, unless the model may not use them', async () => {
  const project = makeProject({
    '.claude/skills/style/SKILL.md': '---\ndescription: Style\n---\nMARK_style',
    '.claude/skills/tea/SKILL.md': '---\ndescription: Brews tea\n---\nMARK_tea for $ARGUMENTS',
    '.claude/skills/deploy/SKILL.md': '---\ndisable-model-invocation: true\n---\nMARK_deploy',
  });
  const steps = [call('Skill', { skill: '/tea', args: '$& two' }), call('Skill', { skill: 'deploy' })];
  const { first, results, requests } = await drive(project, steps, { agent: { skills: ['style', 'deploy'] } });
  expect(marks(systemText(first))).toEqual(['MARK_style']);
  expect(systemText(first)).toContain('- tea: Brews tea');
  expect(results).toMatchObject([{ isError: false }, { isError: true }]);
  expect(lastText(requests[1])).toContain('MARK_tea for $& two');
});

test.each([
  ['user', '../home/.claude/agent-memory'],
  ['project', '.claude/agent-memory'],
  ['local', '.claude/agent-memory-local'],
])('an agent with %s memory recalls what it saved, and can write nowhere else', async (memory, folder) => {
  const project = makeProject({}, { git: true });
  const options = { agent: { memory, tools: 'Grep' }, mode: 'default' } as const;
  const file_path = project.path(`${folder}/worker/MEMORY.md`);
  const content = `MARK_saved\n${'note\n'.repeat(199)}MARK_late`;
  const saving = await drive(
    project,
    [call('Write', { file_path, content }), call('Write', { file_path: 'a', content })],
    options,
  );
  expect(toolNames(saving.first)).toEqual(['Read', 'Grep', 'Write', 'Edit']);
  expect(saving.results).toMatchObject([{ isError: false }, { isError: true }]);
  expect(existsSync(project.path('a'))).toBe(false);
  expect(marks(systemText((await drive(project, [], options)).first))).toEqual(['MARK_saved']);
  expect(project.git('status', '--porcelain', '--untracked-files=all').includes('MEMORY.md')).toBe(
    memory === 'project',
  );
});
