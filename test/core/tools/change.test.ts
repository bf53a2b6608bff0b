import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { applyPatch } from 'diff';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { readBlob } from '../../../src/core/journal/blobs.ts';
import { blobDir } from '../../../src/core/journal/paths.ts';
import { call, together } from '../../stand-in/server.ts';
import { makeProject } from '../../support/project.ts';
import { drive } from './drive.ts';

const read = (file_path: string) => call('Read', { file_path });
const write = (file_path: string, content: string) => call('Write', { file_path, content });
const edit = (file_path: string, old_string: string, new_string: string, replace_all?: boolean) =>
  call('Edit', { file_path, old_string, new_string, replace_all });

test('changes keep line ends, BOM, mode and links', async () => {
  const project = makeProject({ a: '\uFEFFone\r\ntwo\r\nthree\n', b: '\uFEFFold\r\n' });
  chmodSync(project.path('a'), 0o750);
  symlinkSync('a', project.path('link'));
  await drive(project, [edit('link', 'one\ntwo', '$&\n2'), read('b'), write('b', 'new\nlines\n'), write('x/y/z', 'z')]);
  expect(project.read('a')).toBe('\uFEFF$&\r\n2\r\nthree\n');
  expect(statSync(project.path('a')).mode & 0o777).toBe(0o750);
  expect(lstatSync(project.path('link')).isSymbolicLink()).toBe(true);
  expect(project.read('b')).toBe('\uFEFFnew\r\nlines\r\n');
  expect(project.read('x/y/z')).toBe('z');
});

test('an edit touches no byte outside its matches', async () => {
  const piece = fc.array(fc.constantFrom('a', ' ', '\n', '\r\n', '\r', '😀')).map((parts) => parts.join(''));
  const match = fc.constantFrom('X\nY', 'X\r\nY');
  const samples = await fc.sample(fc.tuple(piece, match, piece, match, piece), { numRuns: 60, seed: 1 });
  const project = makeProject(Object.fromEntries(samples.map((parts, index) => [`f${index}`, parts.join('')])));
  await drive(project, [together(...samples.map((_, index) => edit(`f${index}`, 'X\nY', 'Z', true)))]);
  expect(samples.map((_, index) => project.read(`f${index}`))).toEqual(
    samples.map(([a, , b, , c]) => `${a}Z${b}Z${c}`),
  );
});

test('refuses what would lose or damage something', async () => {
  const latin = Buffer.from('caf\xe9 au lait', 'latin1');
  const project = makeProject({ twice: 'aaa', unread: 'mine', latin, tabs: '\tx = 1' });
  symlinkSync('gone', project.path('dangling'));
  const { texts } = await drive(project, [
    edit('twice', 'aa', 'b'),
    write('unread', 'theirs'),
    edit('unread', '', 'theirs'),
    edit('latin', 'lait', 'miel'),
    edit('tabs', '  x = 1', 'y'),
    write('dangling', 'x'),
  ]);
  const reasons = ['occurs 2 times', 'Read it first', 'is empty', 'not UTF-8', 'other white space', 'is a link'];
  expect(texts).toEqual(reasons.map((reason) => expect.stringContaining(reason)));
  expect([project.read('twice'), project.read('unread')]).toEqual(['aaa', 'mine']);
  expect(readFileSync(project.path('latin'))).toEqual(latin);
});

test('refuses a file that changed since it was read, but not for its own changes', async () => {
  const project = makeProject({ a: 'one two' });
  const meanwhile = () => {
    project.write('a', 'one two three');
    return together(write('a', 'lost'), edit('a', 'one', 'lost'));
  };
  const { texts } = await drive(project, [
    read('a'),
    meanwhile,
    read('a'),
    together(edit('a', 'one', '1'), edit('a', 'two', '2')),
  ]);
  expect(texts.slice(1, 3)).toEqual(Array(2).fill(expect.stringContaining('has changed since you read it')));
  expect(project.read('a')).toBe('1 2 three');
});

test('agents that edit one unsaved file at once lose nothing, and leave the disk alone', async () => {
  const project = makeProject({ a: 'saved' });
  let buffer = 'typed a b c d';
  const documents = {
    unsaved: (path: string) => (path === project.path('a') ? buffer : undefined),
    async replace(_path: string, text: string) {
      await new Promise((done) => setTimeout(done, 20));
      buffer = text;
      return true;
    },
  };
  await Promise.all(
    [' a', ' b', ' c', ' d'].map((word) => drive(project, [edit('a', word, word.toUpperCase())], { documents })),
  );
  expect((await drive(project, [read('a')], { documents })).texts).toEqual(['1\ttyped A B C D\n']);
  expect(project.read('a')).toBe('saved');
});

test('stores both contents and a true patch, also for texts with nothing in common', async () => {
  const lines = (word: string) => Array.from({ length: 9000 }, (_, index) => `${word}${index}`).join('\n');
  const project = makeProject({ a: lines('a') });
  const reads = [1, 4501].map((offset) => call('Read', { file_path: 'a', offset, limit: 4500 }));
  const { events, tree } = await drive(project, [...reads, write('a', lines('b'))]);
  const details = events.flatMap((event) =>
    event.type === 'tool_result' && event.details?.kind === 'change' ? [event.details] : [],
  );
  const blob = (hash: string | null) => readBlob(blobDir(project.workspace, tree.id), hash ?? '').toString();
  expect(details.map(({ before, after, patch }) => [blob(before), blob(after), applyPatch(lines('a'), patch)])).toEqual(
    [[lines('a'), lines('b'), lines('b')]],
  );
});

test('edits notebook cells and leaves the others as they were written', async () => {
  const code = (id: string) => ({
    cell_type: 'code',
    id,
    metadata: { n: 'BIG' },
    execution_count: 1,
    outputs: [{ text: ['2\n'] }],
    source: ['1+1'],
  });
  const book = { cells: [code('a'), code('b'), code('c')], metadata: {}, nbformat: 4, nbformat_minor: 5 };
  const project = makeProject({
    'n.ipynb': `${JSON.stringify(book, null, 1).replace('"BIG"', '12345678901234567890.0')}\n`,
  });
  const change = (input: object) => call('NotebookEdit', { notebook_path: 'n.ipynb', ...input });
  const { texts } = await drive(project, [
    read('n.ipynb'),
    change({ cell_id: 'b', new_source: 'x = 1\nx' }),
    change({ cell_id: 'c', edit_mode: 'delete' }),
    change({ edit_mode: 'insert', cell_type: 'markdown', new_source: '# Title' }),
    change({ cell_id: 'z', new_source: '' }),
  ]);
  expect(texts[0]).toContain('<cell id="a" type="code">\n1+1\n<output>\n2\n</output>\n</cell>');
  expect(texts[4]).toContain('a, b');
  expect(project.read('n.ipynb')).toContain('\n    "n": 12345678901234567890.0\n');
  expect(JSON.parse(project.read('n.ipynb')).cells).toEqual([
    { cell_type: 'markdown', id: expect.any(String), metadata: {}, source: ['# Title'] },
    expect.objectContaining({ id: 'a', execution_count: 1 }),
    { ...code('b'), execution_count: null, outputs: [], source: ['x = 1\n', 'x'] },
  ]);
});

test('Write needs every line to have been read whole, in however many parts', async () => {
  const lines = Array.from({ length: 5000 }, (_, index) => `line ${index + 1}\n`).join('');
  const project = makeProject({ a: lines, edited: lines, wide: `${'x'.repeat(3000)}\nshort`, small: 'one two' });
  const part = (file_path: string, offset: number, limit: number) => call('Read', { file_path, offset, limit });
  const { texts } = await drive(project, [
    together(part('a', 1, 3), edit('edited', 'line 5000', 'end'), read('wide'), read('small')),
    edit('small', 'one', '1'),
    together(write('a', 'lost'), write('edited', 'lost'), write('wide', 'lost')),
    together(part('a', 2500, 3000), part('a', 4, 2496), part('wide', 1, 1)),
    together(write('a', 'new'), write('wide', 'new'), write('small', 'new')),
  ]);
  expect(texts.slice(5, 8)).toEqual(
    ['offset 4.', 'offset 1.', 'offset 1 and limit 1.'].map((how) => expect.stringContaining(`Read it with ${how}`)),
  );
  expect(['a', 'wide', 'small'].map((file) => project.read(file))).toEqual(['new', 'new', 'new']);
  expect(project.read('edited')).toBe(lines.replace('line 5000', 'end'));
});

test("a file keeps the model's key, which the model never sees and cannot move", async () => {
  const key = 'sk-test-0123456789abcdefghij';
  const project = makeProject({ config: `port = 1\r\nkey = ${key}\r\n` });
  const { texts, requests } = await drive(
    project,
    [
      read('config'),
      write('config', 'port = 2\nkey = [API key]\n'),
      edit('config', '2\nkey = [API key]', '3\nkey = [API key]'),
      write('config', 'url = http://x/[API key]\n'),
    ],
    { endpoint: { key }, standIn: { key } },
  );
  expect(project.read('config')).toBe(`port = 3\r\nkey = ${key}\r\n`);
  expect(texts[3]).toContain('Leave that line exactly as it is');
  expect(JSON.stringify(requests.map(({ messages }) => messages))).not.toContain(key);
});

test('~ is the home folder, and a decomposed name is found as it is typed', async () => {
  const stored = '문서/한글.txt'.normalize('NFD');
  const project = makeProject({ [stored]: 'old' });
  const { texts } = await drive(project, [
    write('~/n.txt', 'note'),
    call('Glob', { pattern: '~/n.*' }),
    call('Glob', { pattern: '문서/한*' }),
    call('Grep', { pattern: 'old', path: '문서', glob: '한글.*' }),
    read('문서/한글.txt'),
    write('문서/한글.txt', 'new'),
  ]);
  expect(texts.slice(1, 5)).toEqual([project.path('../home/n.txt'), stored, stored, '1\told\n']);
  expect([project.read('../home/n.txt'), project.read(stored)]).toEqual(['note', 'new']);
  expect(readdirSync(project.dir)).toHaveLength(2);
});

test("a file that is not UTF-8 is read with a note, or edited in the editor's encoding", async () => {
  const project = makeProject({ a: Buffer.from('café au lait', 'latin1'), ascii: 'the' });
  expect((await drive(project, [read('a')])).texts[0]).toMatch(/^\[This file is not UTF-8.*\n1\tcaf\uFFFD au/);
  const encoding = async () => ({
    name: 'iso88591',
    decode: async (bytes: Uint8Array) => Buffer.from(bytes).toString('latin1'),
    encode: async (text: string) => Buffer.from(text, 'latin1'),
  });
  const documents = { unsaved: () => undefined, replace: async () => false, encoding };
  const calls = [read('a'), edit('a', 'au lait', 'crème'), edit('a', 'crème', '한'), edit('ascii', 'the', 'thé')];
  const { texts } = await drive(project, calls, { documents });
  expect([texts[0], texts[2]]).toEqual(['1\tcafé au lait\n', expect.stringContaining('iso88591, which has no "한"')]);
  expect(['a', 'ascii'].map((file) => readFileSync(project.path(file), 'latin1'))).toEqual(['café crème', 'thé']);
});
