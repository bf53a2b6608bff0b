import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { makeProject, REPOSITORY } from '../support/project.ts';

const FORBIDDEN = {
  'src/cli/a.ts': "export * from 'vscode';",
  'src/core/tools/a.ts': "export type { A } from '../runs/api.ts';",
  'src/core/tools/b.ts': "export const lazy = import('../../extension/main.ts');",
  'src/core/tools/c.ts': 'export const key = process.env.KEY;',
  'src/core/runs/a.ts': "export * from '../engine.ts';",
  'src/core/a.ts': "export * from './review/a.ts';",
  'src/protocol/a.ts': "export * from '../core/errors.ts';",
  'src/webview/chat/a.ts': "export * from '../../core/errors.ts';",
  'src/extension/a.ts': "export * from '../../test/stand-in/server.ts';",
  'src/core/hen.ts': "import type { Egg } from './egg.ts';\nexport type Hen = Egg[];",
  'src/core/egg.ts': "import type { Hen } from './hen.ts';\nexport type Egg = Hen[];",
};
const ALLOWED = {
  'src/core/engine.ts': "export * from './runs/api.ts';",
  'src/core/review/a.ts': "export * from '../runs/api.ts';",
  'src/extension/runs/a.ts': "export * from 'vscode';",
  'src/webview/chat/b.ts': "export * from '../../protocol/events.ts';",
};

test('the linter reports every import that runs the wrong way, and no other', async () => {
  const project = makeProject({ ...FORBIDDEN, ...ALLOWED });
  project.write('.oxlintrc.json', project.read(join(REPOSITORY, '.oxlintrc.json')));
  const { stdout } = await execa('oxlint', ['--format=json'], { cwd: project.dir, reject: false, preferLocal: true });
  const reported = JSON.parse(stdout).diagnostics.map(({ filename }: { filename: string }) => filename);
  expect(reported.sort()).toEqual(Object.keys(FORBIDDEN).sort());
});
