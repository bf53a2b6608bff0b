import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { listFiles, PackageManager } from '@vscode/vsce';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { REPOSITORY } from '../support/project.ts';

const read = (file: string): string => readFileSync(join(REPOSITORY, file), 'utf8');
const PAPERS = /^(package(\.nls.*)?\.json|README\.md|CHANGELOG\.md|LICENSE)$/;
const sandboxFiles = (folder: string) =>
  ['sandbox-host.js', 'vendor/seccomp/x64/apply-seccomp', 'vendor/seccomp/arm64/apply-seccomp'].map(
    (file) => `${folder}/${file}`,
  );

test('the .vsix holds what runs in the editor, every file that its manifest names, and the notices', async () => {
  const files = await listFiles({ cwd: REPOSITORY, packageManager: PackageManager.None });
  const runs = /^(dist\/(extension|language-server|webview)|(l10n|media|schemas|syntaxes)\/)/;
  expect(files.filter((file) => !runs.test(file) && !PAPERS.test(file))).toEqual([]);

  const { main, icon, contributes } = JSON.parse(read('package.json'));
  const named = JSON.stringify([main, icon, contributes]).matchAll(
    /"(?:\.\/)?((?:dist|media|schemas|syntaxes)\/[^"]+)"/g,
  );
  const needed = [...named].map(([, file]) => file);
  expect(files).toEqual(
    expect.arrayContaining([...needed, 'dist/language-server.js', ...sandboxFiles('dist/extension')]),
  );

  expect(files).toContain('dist/extension/THIRD-PARTY-NOTICES.txt');
  for (const name of [
    '@anthropic-ai/sdk',
    '@anthropic-ai/sandbox-runtime',
    'vscode-languageclient',
    'preact',
    '@vscode/codicons',
  ]) {
    expect(read('dist/extension/THIRD-PARTY-NOTICES.txt')).toContain(`\n${name} `);
  }
});

test('the npm package holds only the command line and its notices', async () => {
  const { stdout } = await execa('npm', ['pack', '--dry-run', '--json', '--ignore-scripts'], { cwd: REPOSITORY });
  const files: string[] = JSON.parse(stdout)[0].files.map(({ path }: { path: string }) => path);
  expect(files.filter((file) => !/^dist\/cli[./]/.test(file) && !PAPERS.test(file))).toEqual([]);
  expect(files).toEqual(
    expect.arrayContaining(['dist/cli.js', 'dist/cli/THIRD-PARTY-NOTICES.txt', ...sandboxFiles('dist/cli')]),
  );
});
