import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileMatcher } from '../../../src/core/config/hooks/hook.ts';
import { parseHooks } from '../../../src/core/config/hooks/parse.ts';

test('the nested and the flat form give the same handler', () => {
  const handler = { type: 'command', command: 'x', timeout: 5 };
  const { hooks, problems } = parseHooks({
    Stop: [
      { matcher: 'a', hooks: [handler] },
      { matcher: 'a', ...handler },
    ],
  });
  const hook = { event: 'Stop', matcher: 'a', action: { command: 'x' }, timeoutSeconds: 5 };
  expect({ hooks, problems }).toMatchObject({
    hooks: [
      { ...hook, flat: false },
      { ...hook, flat: true },
    ],
    problems: [],
  });
});

test.each<[unknown, boolean]>([
  [{ preToolUse: [{ command: 'x' }] }, true],
  [{ before_tool: [{ command: 'x' }] }, true],
  [{ PreToolUse: 'x' }, true],
  [{ PreToolUse: [{ hooks: [{ type: 'command' }] }] }, true],
  [{ PreToolUse: [{ matcher: '(', command: 'x' }] }, true],
  [{ PreToolUse: [{ matcher: 'Bash(git push:*)', command: 'x' }] }, true],
  [[{ event: 'PreToolUse', command: 'x' }], true],
  [{ PostToolUse: [{ hooks: [{ type: 'command' }] }] }, false],
  [{ pre: 'echo' }, false],
  [{ FileChanged: [{ command: 'x' }] }, false],
])('%j is reported, and loses a guard: %s', (value, losesGuard) => {
  expect(parseHooks(value)).toMatchObject({ hooks: [], problems: [{ losesGuard }] });
});

test('no PreToolUse entry is dropped in silence', async () => {
  const entry = fc.dictionary(
    fc.constantFrom('matcher', 'hooks', 'command', 'type', 'if', 'args', 'url'),
    fc.jsonValue({ maxDepth: 2 }),
  );
  const holdsHandlers = ({ hooks = 'flat' }: Record<string, unknown>) => !Array.isArray(hooks) || hooks.length > 0;
  const property = fc.property(entry.filter(holdsHandlers), (value) => {
    const { hooks, problems } = parseHooks({ PreToolUse: [value] });
    expect(hooks.length > 0 || problems.some((problem) => problem.losesGuard)).toBe(true);
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.each([
  ['*', 'Bash', true],
  ['Edit|Write', 'Write', true],
  ['Edit, Write', 'NotebookEdit', false],
  ['db-reader', 'db-reader-2', false],
  ['mcp__db__.*', 'mcp__db__query', true],
  ['^Edit$', 'NotebookEdit', false],
])('the matcher %s on %s gives %s', (matcher, name, expected) => {
  expect(compileMatcher(matcher)?.(name)).toBe(expected);
});
