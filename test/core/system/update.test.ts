import { execFile } from 'node:child_process';
import { mkdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { untrustedFeatures } from '../../../src/core/config/trust.ts';
import { updateFile } from '../../../src/core/system/update.ts';
import { makeProject, REPOSITORY } from '../../support/project.ts';

test("windows that save Always rules at once keep each other's rules and trust", async () => {
  const project = makeProject();
  const contents = `import { saveAllowRules } from './src/core/config/settings/save.ts';
    for (let n = 0; n < 25; n++) saveAllowRules(JSON.parse(process.argv[2]), ['Bash(' + process.pid + ' ' + n + ')']);`;
  const outfile = join(project.scratch, 'window.cjs');
  const options = { bundle: true, platform: 'node', mainFields: ['module', 'main'], loader: { '.md': 'text' } };
  await build({ stdin: { contents, resolveDir: REPOSITORY }, outfile, ...(options as object) });
  const window = () => promisify(execFile)(process.execPath, [outfile, JSON.stringify(project.workspace)]);
  await Promise.all([window(), window(), window()]);
  expect(project.config.settings().allow).toHaveLength(75);
  expect(untrustedFeatures(project.config)).toEqual([]);
});

test('a lock that a crash left behind is taken over', () => {
  const project = makeProject({ a: 'one' });
  mkdirSync(project.path('a.lock'));
  utimesSync(project.path('a.lock'), 1, 1);
  updateFile(project.path('a'), (text) => `${text} two`);
  expect(project.read('a')).toBe('one two');
});
