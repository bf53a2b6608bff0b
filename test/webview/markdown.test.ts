import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { diffLines, unmasked } from '../../src/webview/markdown/diff-lines.ts';
import { type MarkdownNode, parseMarkdown } from '../../src/webview/markdown/parse.ts';

function all(nodes: readonly MarkdownNode[]): Exclude<MarkdownNode, string>[] {
  return nodes.flatMap((node) =>
    typeof node === 'string' ? [] : [node, ...('children' in node ? all(node.children) : [])],
  );
}

const links = (text: string) =>
  all(parseMarkdown(text)).flatMap((node) =>
    node.kind === 'file' ? [`${node.path}@${node.line ?? ''}`] : node.kind === 'web' ? [node.href] : [],
  );

test.each([
  ['See src/cart.js:9.', ['src/cart.js@9']],
  ['(a.ts:3:14) and b/c.test.tsx:10-12', ['a.ts@3', 'b/c.test.tsx@10']],
  ['`src/cart.js` and `cart.js:4`, but not `cart.total`', ['src/cart.js@', 'cart.js@4']],
  ['`C:\\work\\a.ts:7`', ['C:\\work\\a.ts@7']],
  ['문서/안내.md:2에 있습니다', ['문서/안내.md@2']],
  ['[here](src/a%20b.ts#L5-L9) and [there](src/a.ts:6)', ['src/a b.ts@5', 'src/a.ts@6']],
  ['[src/a.ts:1](https://example.invalid/a)', ['https://example.invalid/a']],
  ['http://example.invalid:8080/a.ts:3', ['http://example.invalid:8080/a.ts:3']],
  ['README.md, main.rs, 12.30:15 and v1.2:3', []],
  ['![chart](https://example.invalid/c.png)', ['https://example.invalid/c.png']],
  ['[a](command:x) [b](javascript:x()) [c](vscode://x) [d](//host/share) `//host/share/a.ts:1`', []],
])('finds the links in %s', (text, expected) => {
  expect(links(text)).toEqual(expected);
});

test('gives only plain elements and web addresses, whatever the text', async () => {
  const pieces = [
    '<img src=x>',
    '<script>',
    '![',
    '[',
    '](',
    ')',
    'command:x',
    'https://a.invalid',
    'data:x',
    '`',
    '```',
    '\n',
    '> ',
    '- ',
    '1. ',
    '|a|\n|-|\n',
    '*',
    '~~',
    '#',
    ' ',
    '<',
    '>',
    '&lt;',
  ];
  await fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 30, size: 'max' }), (parts) => {
      for (const node of all(parseMarkdown(parts.join('')))) {
        if (node.kind === 'web') expect(node.href).toMatch(/^(https?|mailto):/);
        if (node.kind === 'element') {
          expect(node.tag).toMatch(/^(p|h\d|[uo]l|li|blockquote|t(able|head|body|[rhd])|em|strong|s|code|span|[bh]r)$/);
        }
      }
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('drops the header of a diff, and keeps changed lines that look like one', () => {
  const lines = diffLines('--- a/x\r\n+++ b/x\r\n@@ -1,2 +1,3 @@\r\n same\r\n--- gone\r\n+++ new\r\n+more\r\n');
  expect(lines.map(({ kind }) => kind)).toEqual(['hunk', 'context', 'removed', 'added', 'added']);
});

test('spells out characters that hide or reorder text', () => {
  expect(unmasked('ls\u202e\r\tb\u200b\n한')).toBe('ls‹U+202E›‹U+000D›\tb‹U+200B›\n한');
});
