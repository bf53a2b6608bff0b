import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { makeProject, REPOSITORY } from '../support/project.ts';

const FORBIDDEN = {
  'src/cli/a.ts': "export * from 'vscode';",
  'src/cli/b.ts': "export * from '../core/review/plan.ts';",
  'src/core/tools/a.ts': "export type { A } from '../runs/state/run.ts';",
  'src/core/tools/b.ts': "export const lazy = import('../../extension/main.ts');",
  'src/core/tools/c.ts': "export * from '../hooks/fire.ts';",
  'src/core/tools/d.ts': "import { spawn } from 'node:child_process';",
  'src/core/loose.ts': "export * from './system/errors.ts';",
  'src/protocol/a.ts': "export * from '../core/system/errors.ts';",
  'src/webview/chat/a.ts': "export * from '../../core/system/errors.ts';",
  'src/webview/chat/c.ts': "export * from 'node:fs';",
  'src/extension/a.ts': "export * from '../../test/stand-in/server.ts';",
};
const ALLOWED = {
  'src/core/engine.ts': "export * from './review/plan.ts';",
  'src/core/review/a.ts': "export * from '../runs/state/run.ts';",
  'src/cli/c.ts': "export * from '../core/review/index.ts';",
  'src/extension/runs/a.ts': "export * from 'vscode';",
  'src/webview/chat/b.ts': "export * from '../../protocol/events.ts';",
};

test('every import that runs the wrong way is reported, and no other', async () => {
  const cwd = makeProject({ ...FORBIDDEN, ...ALLOWED }).dir;
  const { stderr, exitCode } = await execa(process.execPath, [join(REPOSITORY, 'scripts/imports.ts')], {
    cwd,
    reject: false,
  });
  expect(stderr.match(/^src\S+/gm)?.sort()).toEqual(Object.keys(FORBIDDEN).sort());
  expect(exitCode).toBe(1);
});

test('the linter reports a cycle of types, and core reading the environment', async () => {
  const faulty = {
    'src/core/tools/hen.ts': "import type { Egg } from './egg.ts';\nexport type Hen = Egg[];",
    'src/core/tools/egg.ts': "import type { Hen } from './hen.ts';\nexport type Egg = Hen[];",
    'src/core/tools/key.ts': 'export const key = process.env.KEY;',
  };
  const project = makeProject(faulty);
  project.write('.oxlintrc.json', project.read(join(REPOSITORY, '.oxlintrc.json')));
  const { stdout } = await execa('oxlint', ['--format=json'], { cwd: project.dir, reject: false, preferLocal: true });
  const reported = JSON.parse(stdout).diagnostics.map(({ filename }: { filename: string }) => filename);
  expect(reported.sort()).toEqual(Object.keys(faulty).sort());
});
