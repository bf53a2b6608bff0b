import { expect, test } from 'vitest';
import { call } from '../../stand-in/server.ts';
import { makeProject } from '../../support/project.ts';
import { drive } from './drive.ts';

const FILES = {
  '.gitignore': 'node_modules\n',
  '.env': 'needle=secret',
  '.github/ci.yml': 'needle',
  '.claude/settings.json': { permissions: { deny: ['Read(private/**)'] } },
  gaps: 'one\n\n\n\ntwo\n\n',
  'data.bin': 'bytes\0',
  'private/a.ts': 'needle',
  'node_modules/lib/index.ts': 'needle',
  'src/a.ts': 'before\r\nneedle\r\nafter\r\n',
  'src/deep/b.tsx': 'NEEDLE --flag\n',
  'app/(shop)/[id]/page.tsx': 'page',
};

test('Grep finds what is neither ignored, secret nor denied', async () => {
  const cases: [object, unknown][] = [
    [{ pattern: 'needle' }, '.github/ci.yml\nsrc/a.ts'],
    [{ pattern: 'needle', glob: '**/*' }, '.github/ci.yml\nsrc/a.ts'],
    [{ pattern: 'needle', glob: '.env', output_mode: 'content' }, expect.stringContaining('No matches')],
    [{ pattern: 'needle', path: 'node_modules' }, 'node_modules/lib/index.ts'],
    [{ pattern: 'needle', '-i': true, glob: '*.{ts,tsx}', output_mode: 'count' }, 'src/a.ts:1\nsrc/deep/b.tsx:1'],
    [{ pattern: 'needle', '-i': true, path: 'src', glob: 'deep/*' }, 'src/deep/b.tsx'],
    [{ pattern: 'needle$', path: 'src/a.ts', output_mode: 'content', '-B': 1 }, 'src/a.ts:1-before\nsrc/a.ts:2:needle'],
    [{ pattern: 'needle', '-i': true, glob: '!deep,!*.yml' }, 'src/a.ts'],
    [{ pattern: 'needle', output_mode: 'content', '-n': false }, '.github/ci.yml:needle\nsrc/a.ts:needle'],
    [{ pattern: '^one|^two', output_mode: 'content', '-A': 1 }, 'gaps:1:one\ngaps:2-\n--\ngaps:5:two\ngaps:6-'],
    [{ pattern: 'bytes', path: 'data.bin', output_mode: 'content' }, 'data.bin:1:bytes'],
    [{ pattern: 'before.*after', multiline: true }, 'src/a.ts'],
    [{ pattern: '--flag' }, 'src/deep/b.tsx'],
    [{ pattern: '(?<=NEE)DLE', type: 'ts' }, 'src/deep/b.tsx'],
    [{ pattern: 'open(' }, expect.stringContaining('unclosed group')],
    [{ pattern: 'a', path: 'nope' }, expect.stringContaining('does not exist')],
  ];
  const { texts } = await drive(
    makeProject(FILES, { git: true }),
    cases.map(([input]) => call('Grep', input)),
    { mode: 'default' },
  );
  expect(texts).toEqual(cases.map(([, expected]) => expected));
});

test('Glob lists them, and cannot leave the workspace by its pattern', async () => {
  const project = makeProject(FILES, { git: true });
  project.write('../outside/a.ts', '');
  const cases: [object, unknown][] = [
    [{ pattern: '*.ts' }, 'src/a.ts'],
    [{ pattern: '**/*.{ts,yml}' }, '.github/ci.yml\nsrc/a.ts'],
    [{ pattern: './src/*' }, 'src/a.ts'],
    [{ pattern: project.path('src/**/*.tsx') }, 'src/deep/b.tsx'],
    [{ pattern: 'deep/', path: 'src' }, 'src/deep/b.tsx'],
    [{ pattern: 'app/(shop)/[id]/*.tsx' }, 'app/(shop)/[id]/page.tsx'],
    [{ pattern: 'node_modules/lib/*' }, 'node_modules/lib/index.ts'],
    [{ pattern: '.env*' }, expect.stringContaining('No matches')],
    [{ pattern: '../outside/*' }, expect.not.stringContaining('a.ts')],
  ];
  const { texts } = await drive(
    project,
    cases.map(([input]) => call('Glob', input)),
    { mode: 'default' },
  );
  expect(texts).toEqual(cases.map(([, expected]) => expected));
});

test('both page through many results', async () => {
  const names = Array.from({ length: 300 }, (_, index) => `f/${1000 + index}.txt`);
  const project = makeProject(Object.fromEntries(names.map((name) => [name, 'needle'])));
  const { texts } = await drive(project, [
    call('Glob', { pattern: '*.txt' }),
    call('Glob', { pattern: '*.txt', offset: 200 }),
    call('Grep', { pattern: 'needle', head_limit: 2, offset: 10 }),
  ]);
  expect(texts[0]?.split('\n')).toEqual([...names.slice(0, 200), expect.stringContaining('offset 200')]);
  expect(texts[1]?.split('\n')).toEqual(names.slice(200));
  expect(texts[2]?.split('\n')).toEqual([...names.slice(10, 12), expect.stringContaining('offset 12')]);
});

test('both see unsaved edits, but not in an ignored file or a secret', async () => {
  const project = makeProject(FILES, { git: true });
  const typed = { 'src/a.ts': 'gone', gaps: 'a\nneedle', 'src/new.ts': 'needle', '.env': 'needle' };
  const all = Object.entries({ ...typed, 'node_modules/lib/index.ts': 'needle' });
  const texts = new Map(all.map(([file, text]) => [project.path(file), text]));
  const documents = {
    unsaved: texts.get.bind(texts),
    unsavedPaths: () => [...texts.keys()],
    replace: async () => false,
  };
  const calls = [
    call('Grep', { pattern: 'needle', output_mode: 'content' }),
    call('Grep', { pattern: 'needle', path: 'gaps' }),
    call('Glob', { pattern: 'src/*' }),
  ];
  expect((await drive(project, calls, { documents, mode: 'default' })).texts).toEqual([
    '.github/ci.yml:1:needle\ngaps:2:needle\nsrc/new.ts:1:needle',
    'gaps',
    'src/a.ts\nsrc/new.ts',
  ]);
});

test('Grep gives the first lines of a log with more matches than it can hold', async () => {
  const project = makeProject({ 'big.log': `error ${'x'.repeat(93)}\n`.repeat(400_000) });
  const grep = (more: object) => call('Grep', { pattern: 'error', output_mode: 'content', head_limit: 5, ...more });
  const { texts } = await drive(project, [grep({}), grep({ '-A': 1_000_000 })]);
  for (const text of texts) expect(text).toMatch(/^(big\.log:\d.error x+\n){5}\[There is more/);
});
