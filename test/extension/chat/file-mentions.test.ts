import { expect, test } from 'vitest';
import { fileMentions } from '../../../src/extension/chat/file-mentions.ts';
import { makeProject } from '../../support/project.ts';

const FILES = ['src/cart.js', 'docs/read me.txt', '문서.md'];
const project = makeProject(Object.fromEntries(FILES.map((file) => [file, 'Text'])));
const mentions = (text: string) => fileMentions(project.dir, text, ['Explore', 'old.js'], async () => FILES);

test.each([
  ['See @src/cart.js, and (@"docs/read me.txt").', ['src/cart.js', 'docs/read me.txt']],
  ["@src/cart.js:9 @src/cart.js#L2-L4 @src/cart.js's", ['src/cart.js']],
  ['@src/cart.js를 @문서.md와 비교해', ['src/cart.js', '문서.md']],
  ['@Explore @old.js @types/node @app.route me@x.js @src `@src/no.js`\n```\n@src/cart.js', []],
])('%s', async (text, files) => {
  expect(await mentions(text)).toEqual({ files });
});

test.each([
  ['src/nothere.js', undefined],
  ['src/nothere', undefined],
  ['cart.js', 'src/cart.js'],
  ['src/crat.js', 'src/cart.js'],
])('@%s is missing', async (name, meant) => {
  expect((await mentions(`Read @${name}.`)).missing).toEqual({ name, meant });
});
