import { symlinkSync } from 'node:fs';
import * as fc from 'fast-check';
import ignore from 'ignore';
import { expect, test } from 'vitest';
import { matchesWildcards, splitRules } from '../../../src/core/config/rules.ts';
import type { Access } from '../../../src/core/permissions/access.ts';
import { resolveMode } from '../../../src/core/permissions/mode.ts';
import { isOffered } from '../../../src/core/permissions/offer.ts';
import type { PermissionMode } from '../../../src/protocol/choices.ts';
import { makeProject } from '../../support/project.ts';
import { agentWith, type Setup, verdictOn } from './judge.ts';

const project = makeProject({ 'src/a.ts': '', 'vault/plan.txt': '' });
symlinkSync('vault', project.path('safe'));
symlinkSync('loop', project.path('loop'));

test('a list is split on commas and spaces outside parentheses', () => {
  expect(splitRules('Read,Grep  Agent(a, b), Bash (echo (x) y)')).toEqual([
    'Read',
    'Grep',
    'Agent(a, b)',
    'Bash (echo (x) y)',
  ]);
});

test('wildcards match as the regular expression would', async () => {
  const text = (letters: string) =>
    fc.array(fc.constantFrom(...letters.split('')), { maxLength: 7 }).map((all) => all.join(''));
  const property = fc.property(text('ab*'), text('ab'), (pattern, subject) => {
    expect(matchesWildcards(pattern, subject)).toBe(new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(subject));
  });
  await fc.assert(property, { seed: 1, numRuns: 3000 });
});

test.each([
  ['*.ts', 'src/a.ts', true],
  ['./*.ts', 'src/a.ts', false],
  ['src/*.ts', 'lib/src/a.ts', false],
  ['/src', 'src/deep/a.ts', true],
  ['./src/', 'src/a.ts', true],
  ['src/**', 'src', true],
  ['src/**', 'SRC/a.ts', true],
  ['src/**', 'src2/a.ts', false],
  ['**/keys/**', 'a/keys/b', true],
  ['*.sql', '../home/dump.sql', true],
  ['**', '../home/dump.sql', false],
  ['~/notes/*', '../home/notes/a', true],
  ['../home/**', '../home/a', true],
  [`/${project.dir}/src/**`, 'src/a.ts', true],
  [`${project.dir}/src/**`, 'src/a.ts', true],
  ['vault/**', 'safe/plan.txt', true],
  ['safe/**', 'vault/plan.txt', true],
  ['#notes', '#notes', true],
  ['!notes', 'src/a.ts', false],
  ['*.{pem,sql}', 'src/a.sql', true],
  ['*/(auth)/*.ts', 'app/(auth)/a.ts', true],
  ['app/[id]/**', 'app/[id]/a.ts', true],
  ['c++/*', 'c++/a/b', true],
  ['keys/', 'a/keys/b', true],
  ['*.sql', 'line\nbreak/.a.sql', true],
  ['vault/**', 'loop/x', false],
])('Read(%s) denies %s: %s', async (pattern, path, isDenied) => {
  const verdict = await verdictOn(
    project,
    'Read',
    { kind: 'read', path: project.path(path) },
    { deny: [`Read(${pattern})`] },
  );
  expect(verdict.decision === 'deny').toBe(isDenied);
});

test('a pattern denies the files that git would ignore with it', async () => {
  const joined = (names: string[]) =>
    fc.array(fc.constantFrom(...names), { minLength: 1, maxLength: 3 }).map((all) => all.join('/'));
  const patterns = joined(['a', 'b', '*', '**', '*.x', '?', '[ab]']).filter(
    (pattern) => !/\*$|\*\*\/\*\*/.test(pattern),
  );
  const property = fc.asyncProperty(patterns, joined(['a', 'b', 'a.x', '.c']), async (pattern, path) => {
    const { decision } = await verdictOn(
      project,
      'Read',
      { kind: 'read', path: project.path(path) },
      { deny: [`Read(${pattern})`] },
    );
    expect(decision === 'deny').toBe(ignore().add(pattern).ignores(path));
  });
  await fc.assert(property, { seed: 1, numRuns: 1500 });
});

const fetching = (url: string): [string, Access] => ['WebFetch', { kind: 'fetch', url }];
const writing = (path: string): [string, Access] => ['Write', { kind: 'write', path: project.path(path) }];
const query: [string, Access] = ['mcp__db__query', { kind: 'mcp' }];

test.each<[[string, Access], Setup, string]>([
  [writing('a'), {}, 'ask'],
  [writing('a'), { mode: 'acceptEdits' }, 'allow'],
  [writing('a'), { mode: 'dontAsk' }, 'deny'],
  [writing('a'), { mode: 'dontAsk', allow: ['Edit'] }, 'allow'],
  [writing('a'), { allow: ['Edit(a)'], ask: ['Edit'] }, 'ask'],
  [writing('a'), { allow: ['Edit(a)'], ask: ['Edit(a)'], deny: ['Read(*)'] }, 'deny'],
  [writing('safe/a'), { allow: ['Edit(safe/**)'] }, 'ask'],
  [writing('.GIT/config'), { allow: ['Edit(.GIT/**)'] }, 'ask'],
  [writing('../a'), { allow: ['Edit(../*)'] }, 'allow'],
  [writing('.env'), { allow: ['Edit(**)'] }, 'ask'],
  [writing('.env'), { allow: ['Edit(.env)'] }, 'allow'],
  [fetching('https://A.example./x'), { allow: ['WebFetch(domain:a.example)'] }, 'allow'],
  [fetching('https://a.example@b.example'), { allow: ['WebFetch(domain:a.example)'] }, 'ask'],
  [fetching('https://b.a.example'), { allow: ['WebFetch(domain:a.example)'] }, 'ask'],
  [fetching('https://b.a.example'), { allow: ['WebFetch(domain:*.a.example)'] }, 'allow'],
  [fetching('https://b.a.example'), { allow: ['WebFetch'], deny: ['WebFetch(domain:a.example)'] }, 'deny'],
  [query, { allow: ['mcp__db'] }, 'allow'],
  [query, { allow: ['mcp__d'] }, 'ask'],
  [query, { allow: ['mcp__db__*'], mode: 'plan' }, 'deny'],
  [['mcp__db__query', { kind: 'mcp', readOnly: true }], { allow: ['mcp__*'], mode: 'plan' }, 'allow'],
  [['Agent', { kind: 'agent', name: 'b' }], { mode: 'dontAsk', tools: ['Agent(a, b)'] }, 'allow'],
  [['Agent', { kind: 'agent', name: 'b' }], { deny: ['Task(b)'] }, 'deny'],
])('%j with %j: %s', async ([tool, access], setup, decision) => {
  expect((await verdictOn(project, tool, access, setup)).decision).toBe(decision);
});

test('a scoped entry offers its tool, and an empty list offers none', () => {
  expect(isOffered(project.config, agentWith({ tools: ['Bash(ls)'] }), 'Bash')).toBe(true);
  expect(isOffered(project.config, agentWith({ tools: [] }), 'Read')).toBe(false);
});

test.each<[PermissionMode, PermissionMode | undefined, PermissionMode]>([
  ['plan', 'acceptEdits', 'plan'],
  ['auto', 'default', 'auto'],
  ['bypassPermissions', 'dontAsk', 'bypassPermissions'],
  ['acceptEdits', 'plan', 'plan'],
  ['acceptEdits', undefined, 'acceptEdits'],
  ['acceptEdits', 'bypassPermissions', 'default'],
])('under a parent in %s, a child that asks for %s runs in %s', (parent, permissionMode, mode) => {
  expect(resolveMode({ config: project.config, agent: agentWith({ permissionMode }), parent })).toBe(mode);
});

test('a built-in read-only agent stays so under any parent', () => {
  const agent = agentWith({ source: 'built-in', permissionMode: 'plan' });
  expect(resolveMode({ config: project.config, agent, parent: 'bypassPermissions' })).toBe('plan');
});
