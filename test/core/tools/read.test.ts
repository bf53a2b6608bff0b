import { execFileSync } from 'node:child_process';
import { truncateSync } from 'node:fs';
import { constants, deflateRawSync } from 'node:zlib';
import { PDFDocument } from '@cantoo/pdf-lib';
import { imageMeta } from 'image-meta';
import { expect, test } from 'vitest';
import { byTurn, call } from '../../stand-in/server.ts';
import { useStandIn } from '../../support/api.ts';
import { runCli } from '../../support/cli.ts';
import { Image, jpegIn, largeClearPng } from '../../support/images.ts';
import { makeProject } from '../../support/project.ts';
import { drive } from './drive.ts';

const read = (file_path: string, more = {}) => call('Read', { file_path, ...more });
const PIXEL = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  'base64',
);

test('numbers lines alike whatever their ends and BOM', async () => {
  const project = makeProject({ 'a.txt': 'one\n둘\n', 'b.txt': '\uFEFFone\r\n둘', empty: '' });
  const { texts } = await drive(project, [read('a.txt'), read(project.path('b.txt')), read('empty')]);
  expect(texts).toEqual(['1\tone\n2\t둘\n', '1\tone\n2\t둘\n', 'The file is empty.']);
});

test('pages through a long file, and cuts long lines at a whole character', async () => {
  const lines = Array.from({ length: 5000 }, (_, index) => `line ${index + 1}\n`).join('');
  const project = makeProject({ long: lines, wide: `a${'😀'.repeat(3000)}\n`.repeat(500) });
  const { texts } = await drive(project, [
    read('long'),
    read('long', { offset: 4999, limit: 5 }),
    read('long', { offset: 6000 }),
    read('wide'),
    read('wide', { offset: 2, limit: 1 }),
  ]);
  expect(texts[0]).toMatch(/2000\tline 2000\n\[Lines 1-2000 of 5000. Continue with offset 2001.\]$/);
  expect(texts[1]).toBe('4999\tline 4999\n5000\tline 5000\n');
  expect(texts[2]).toBe('The file has only 5000 lines.');
  expect(texts[3]).toContain('😀… [cut: 6001 characters]');
  expect(texts[3]?.length).toBeLessThan(85_000);
  expect(texts[4]).toContain('😀'.repeat(3000));
});

test('says why it cannot read something', async () => {
  const project = makeProject({
    'src/a': 'a',
    binary: Buffer.from([1, 0, 2]),
    huge: '',
    'fake.png': 'text',
    'fake.pdf': 'text',
  });
  truncateSync(project.path('huge'), 70_000_000);
  execFileSync('mkfifo', [project.path('pipe')]);
  const reasons = {
    nope: 'does not exist',
    src: 'is a folder',
    binary: 'binary',
    huge: '64 MB',
    pipe: 'pipe or socket',
    'fake.png': 'not a valid PNG',
    'fake.pdf': 'not a valid PDF',
  };
  const { results } = await drive(
    project,
    Object.keys(reasons).map((file) => read(file)),
  );
  expect(results).toMatchObject(
    Object.values(reasons).map((reason) => ({ isError: true, text: expect.stringContaining(reason) })),
  );
});

test('sends an image as what it really is, and only the wanted pages of a PDF', async () => {
  const pdf = await PDFDocument.create();
  for (let page = 1; page <= 30; page++) pdf.addPage([100 + page, 100]);
  const project = makeProject({ 'a.jpg': PIXEL, 'a.pdf': await pdf.save() });
  const { texts, events } = await drive(project, [
    read('a.jpg'),
    read('a.pdf', { pages: '29-40' }),
    read('a.pdf'),
    read('a.pdf', { pages: '31' }),
  ]);
  const [image, part] = events.flatMap((event) => (event.type === 'tool_result' ? [event.content] : []));
  expect(image).toMatchObject([{ source: { media_type: 'image/png', data: PIXEL.toString('base64') } }]);
  const sent = await PDFDocument.load((part as [unknown, { source: { data: string } }])[1].source.data);
  expect(sent.getPages().map((page) => page.getWidth())).toEqual([129, 130]);
  expect(texts.slice(1)).toEqual(['Pages 29-30 of 30.', 'Pages 1-20 of 30.', expect.stringContaining('has 30')]);
});

test('a small PDF that unpacks to gigabytes is refused, and the next one opens', async () => {
  const megabyte = deflateRawSync(Buffer.alloc(2 ** 20, ' '), { finishFlush: constants.Z_FULL_FLUSH });
  const stream = Buffer.concat([Buffer.from('789c', 'hex'), ...Array(3000).fill(megabyte)]);
  const head = `%PDF-1.7\n1 0 obj\n<< /Type /ObjStm /N 1 /First 4 /Filter /FlateDecode /Length ${stream.length} >>\nstream\n`;
  const plain = await PDFDocument.create();
  plain.addPage();
  const project = makeProject({
    'packed.pdf': Buffer.concat([Buffer.from(head), stream, Buffer.from('\nendstream\nendobj\n%%EOF\n')]),
    'plain.pdf': await plain.save(),
  });
  const { texts } = await drive(project, [read('packed.pdf'), read('plain.pdf')]);
  expect(texts).toEqual(['Cannot open packed.pdf. It unpacks to over 1 GB.', 'Pages 1-1 of 1.']);
}, 120_000);

test('an image that is too large is scaled, also in the built program', async () => {
  const project = makeProject({
    'wide.png': await new Image({ width: 9000, height: 90, color: 0xff0000ff }).getBuffer('image/png'),
  });
  const api = await useStandIn(byTurn(call('Read', { file_path: 'wide.png' }), 'Done.'));
  await runCli(project, ['run', 'Look'], { api });
  const [, data = ''] = /"data":"([^"]+)"/.exec(JSON.stringify(api.requests[1])) ?? [];
  expect(imageMeta(Buffer.from(data, 'base64'))).toMatchObject({ type: 'png', width: 2000, height: 20 });
});

test('what is transparent in an image turns white when it has to become a JPEG', async () => {
  const project = makeProject({ 'diagram.png': await largeClearPng() });
  const api = await useStandIn(byTurn(call('Read', { file_path: 'diagram.png' }), 'Done.'));
  await runCli(project, ['run', 'Look'], { api });
  expect((await jpegIn(api.requests[1])).getPixelColor(600, 20)).toBe(0xffffffff);
});
