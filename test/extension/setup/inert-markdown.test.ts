import * as fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { inertMarkdown } from '../../../src/extension/setup/inert-markdown.ts';

const markdown = new MarkdownIt({ html: true });
const render = (text: string): string => markdown.render(inertMarkdown(text));

test('keeps emphasis and code, and shows the rest as typed', () => {
  expect(render('**Use** `a[i](x)` for List<T> & [b]\n```js\nif (![1]) go();\n```')).toBe(
    '<p><strong>Use</strong> <code>a[i](x)</code> for List&lt;T&gt; &amp; [b]</p>\n<pre><code class="language-js">if (![1]) go();\n</code></pre>\n',
  );
});

test('no text gives an image or HTML', async () => {
  const pieces = [
    '![x](y.png)',
    '![x]',
    '[x]: y.png',
    '<img src=y>',
    '`',
    '```',
    '~~~',
    '\\',
    '\n',
    '\n\n',
    '\r',
    '> ',
    '- ',
    '    ',
    'a',
  ];
  const property = fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 14, size: 'max' }), (parts) => {
    expect(render(parts.join(''))).not.toMatch(/<img|<a /);
  });
  await fc.assert(property, { seed: 1, numRuns: 5000 });
});
