import * as fc from 'fast-check';
import picomatch from 'picomatch';
import { expect, test } from 'vitest';
import { compileGitignore, compileGlob, escapeGlob, matchRegExp } from '../../../src/core/system/patterns.ts';
import { makeProject } from '../../support/project.ts';

const textOf = (parts: string[], maxLength: number) =>
  fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength }).map((chosen) => chosen.join(''));
const pathOf = (name: fc.Arbitrary<string>) =>
  fc.array(name, { minLength: 1, maxLength: 4 }).map((names) => names.join('/'));

test('a glob matches what picomatch does', async () => {
  const name = textOf(['a', 'b', '*', '*', '?', '[a-b]', '[!a]', '{a,bb}', '{a,{b,c}}'], 4);
  const names = fc.oneof(
    fc.constant('**'),
    name.filter((text) => !text.includes('**')),
  );
  // picomatch lets `a/**` match `a` itself, and git does not.
  const globs = pathOf(names).filter((glob) => !glob.endsWith('/**') && glob.split('{').length < 7);
  const property = fc.property(globs, pathOf(textOf(['a', 'b', 'c'], 3)), (glob, path) => {
    expect(compileGlob(glob)(path)).toBe(picomatch.isMatch(path, glob, { dot: true, posix: true }));
  });
  await fc.assert(property, { seed: 1, numRuns: 3000 });
});

test('any text is a glob, and escaped it matches itself', async () => {
  const odd = textOf([...'[]{}()\\*?!^-,.:/a\n'.split(''), '[:alpha:]', '😀', '한'], 12);
  const property = fc.property(odd, (text) => {
    compileGlob(text)(text);
    expect(compileGlob(escapeGlob(text))(text)).toBe(true);
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.each([
  ['app/(shop)/[id]/*.tsx', 'app/(shop)/[id]/page.tsx', true],
  ['app/[[...all]]/*', 'app/[[...all]]/page.tsx', true],
  ['log[[:digit:]]', 'log7', true],
  ['log{1..3}', 'log2', true],
  ['**/*.ts', '.hidden/line\nbreak.ts', true],
  ['문서/?.md', '문서/글.md'.normalize('NFD'), true],
  ['src/**', 'src/a/b', true],
  ['src/**', 'src', false],
  ['src/*', 'src', false],
  ['*a*a*a*a*a*a*a*a*a*a*a*a*b', 'a'.repeat(250), false],
  [`${'**/a/'.repeat(20)}b`, `${'a/'.repeat(500)}c`, false],
  [`[${'[:a:]'.repeat(500)}`, 'a', false],
])('case %#: %.30s', (glob, path, matches) => expect(compileGlob(glob)(path)).toBe(matches));

test('a glob can cover what is below its match, in any letter case', () => {
  const matches = compileGlob('**/secret?', { below: true, ignoreCase: true });
  expect(['a/Secrets', 'a/secrets/b/c', 'a/secretsx'].map(matches)).toEqual([true, true, false]);
});

test('a pattern past a limit is refused with the reason', () => {
  expect(() => compileGlob('{a,b}'.repeat(40))).toThrow('more than 1000 alternatives');
  expect(() => matchRegExp(/^mcp__(\w+_?)+delete$/, `mcp__${'a'.repeat(60)}`)).toThrow('took more than 500 ms');
  expect(matchRegExp(/(?<=a)(b+)/, 'abb')?.[1]).toBe('bb');
});

test('a .gitignore leaves out what git does', () => {
  const text =
    '\uFEFF# Built\r\n*.log\r\n!keep.log\n/top\nbuild/\n!build/keep.log\ndocs/**/*.tmp\n{a,b}\n*a*a*a*a*a*a*a*a*b\n';
  const paths = ['a.log', 'x/keep.log', 'top', 'x/top', 'x/build/y', 'y/build', 'build/keep.log', 'docs/a/b.tmp', 'a'];
  const project = makeProject({ '.gitignore': text }, { git: true });
  const ignores = compileGitignore(text);
  expect([...paths, 'a'.repeat(200)].filter((path) => ignores(path, false)).join('\n')).toBe(
    project.git('check-ignore', ...paths),
  );
});
