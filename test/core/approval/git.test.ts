import { appendFileSync, existsSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { byTurn, call } from '../../stand-in/server.ts';
import { useStandIn } from '../../support/api.ts';
import { runCli } from '../../support/cli.ts';
import { agentFile, makeProject, type Project } from '../../support/project.ts';
import { siteOf, work } from '../worktrees/bench.ts';
import { bash, play } from './play.ts';

const HELPER = { '.claude/agents/helper.md': agentFile('helper', { permissionMode: 'plan' }) };
const trusted = (project: Project): Project => ({
  ...project,
  workspace: { ...project.workspace, trustedFolders: [project.dir] },
});

/** Gives a repository a setting whose program leaves a mark, and a file that git must read again. */
function setProgram(project: Project, key: string, dir = '.'): () => boolean {
  const [program, mark] = [join(project.scratch, 'program'), join(project.scratch, 'mark')];
  project.write(program, `#!/bin/sh\ntouch '${mark}'\ncat\n`);
  if (key === 'hook') project.write(join(dir, '.git/hooks/post-index-change'), project.read(program));
  else project.git('-C', dir, 'config', key, program);
  project.write({ [join(dir, '.git/info/attributes')]: '*.txt filter=a=b diff=x\n', [join(dir, 'a.txt')]: 'new\n' });
  utimesSync(project.path(join(dir, 'b.txt')), 1, 1);
  return () => existsSync(mark);
}

const repository = (): Project => makeProject({ ...HELPER, 'a.txt': 'old\n', 'b.txt': 'b\n' }, { git: true });

function withInner(): Project {
  const project = repository();
  project.git('clone', '--quiet', '.', 'inner');
  project.git('add', 'inner');
  return project;
}

describe("a program in a repository's configuration", () => {
  test.each(['core.fsmonitor', 'diff.external', 'diff.x.textconv', 'diff.x.command', 'filter.a=b.clean', 'hook'])(
    'runs only with trust: %s',
    async (key) => {
      const project = repository();
      const ran = setProgram(project, key);
      const calls = [bash('git status'), bash('git diff')];
      const { refused, results } = await play(project, calls);
      expect([refused, ran()]).toEqual([[true, true], false]);
      expect(results[0]?.text).toContain('not trusted');
      // Deputy's own look at the diff may have refreshed the index, and git runs the hook only when it writes that.
      utimesSync(project.path('b.txt'), 2, 2);
      expect([(await play(trusted(project), calls)).refused, ran()]).toEqual([[false, false], true]);
    },
  );

  test('does not run for a repository inside a trusted project', async () => {
    const project = withInner();
    const ran = setProgram(project, 'filter.a=b.clean', 'inner');
    const { refused } = await play(trusted(project), [bash('git -C inner status'), bash('git status')]);
    await work(siteOf(trusted(project)), () => {});
    expect([refused, ran()]).toEqual([[true, true], false]);
  });

  test('is found in an included file', async () => {
    const project = repository();
    project.write('more', '[core]\nfsmonitor = ./watch\n');
    appendFileSync(project.path('.git/config'), '[include]\npath = ../more\n');
    expect((await play(project, [bash('git status')])).refused).toEqual([true]);
  });

  test("is not what git-lfs, git-crypt or git's own watcher set", async () => {
    const project = repository();
    project.git('config', 'filter.lfs.clean', 'git-lfs clean -- %f');
    project.git('config', 'filter.git-crypt.smudge', '"git-crypt" smudge');
    project.git('config', 'core.fsmonitor', 'false');
    project.git('config', 'core.sshCommand', 'ssh -v');
    expect((await play(project, [bash('git status')])).refused).toEqual([false]);
  });

  test.each(['core.fsmonitor', 'filter.a=b.clean', 'filter.a=b.smudge'])(
    'is off for reviews and worktrees: %s',
    async (key) => {
      const project = repository();
      const ran = setProgram(project, key);
      const api = await useStandIn(byTurn(call('ReportFindings', { findings: [] })));
      const { stderr } = await runCli(project, ['review', '--no-project-config'], { api });
      expect(stderr).toMatch(key.startsWith('filter') ? /a.txt is stored through the git filter/ : /changes in a.txt/);
      await work(siteOf(project), () => {});
      expect(ran()).toBe(false);
    },
  );

  test('keeps a worktree from being made without trust, if the files need it', async () => {
    const project = repository();
    const ran = setProgram(project, 'filter.a=b.clean');
    project.git('config', 'filter.a=b.smudge', 'cat');
    project.git('config', 'filter.a=b.required', 'true');
    await expect(work(siteOf(project), () => {})).rejects.toThrow('--trust');
    await work(siteOf(trusted(project)), () => {});
    expect(ran()).toBe(true);
  });
});

test('no way of naming an object gets a secret or denied file printed', async () => {
  const settings = { '.claude/settings.json': { permissions: { deny: ['Read(/private/**)'] } } };
  const files = { '.env': 'MARZIPAN', 'private/notes': 'MARZIPAN', 'src/a': 'plain' };
  const project = makeProject({ ...HELPER, ...settings, ...files }, { git: true });
  const [env, notes, folder, plain] = project
    .git('rev-parse', 'HEAD:.env', 'HEAD:private/notes', 'HEAD:private', 'HEAD:src/a')
    .split('\n');
  project.git('tag', '-m', 'A file', 'label', `${env}`);
  const hidden = [
    `git show ${env}`,
    `git show ${notes?.slice(0, 7)}`,
    'git show label',
    `git diff ${plain}..${env}`,
    `git show ${folder}:notes`,
    `git grep M ${folder}`,
    `git diff HEAD:src ${folder}`,
    'git -C src show HEAD:private/notes',
    'git -C src show :private/notes',
    `echo ${env} | git show --stdin`,
    "git for-each-ref --format='%(*raw)'",
  ];
  const open = [
    'git ls-tree -r HEAD',
    'git show HEAD:src/a',
    'git -C src show HEAD:./a',
    'git diff HEAD^{tree}',
    'git show HEAD:src',
  ];
  const { refused, results } = await play(project, [...hidden, ...open].map(bash));
  expect([...hidden, ...open].filter((_, index) => refused[index])).toEqual(hidden);
  expect(JSON.stringify(results)).not.toContain('MARZIPAN');
});
