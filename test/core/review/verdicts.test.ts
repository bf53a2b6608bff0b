import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readVerdicts, recordVerdict } from '../../../src/core/review/verdicts.ts';
import { makeProject } from '../../support/project.ts';

test('counts verdicts for each agent', () => {
  const { workspace } = makeProject();
  recordVerdict(workspace, 'a', 'applied');
  recordVerdict(workspace, 'a', 'dismissed');
  recordVerdict(workspace, 'a', 'applied');
  recordVerdict(workspace, 'b', 'dismissed');
  expect(readVerdicts(workspace)).toEqual([
    { agent: 'a', applied: 2, dismissed: 1 },
    { agent: 'b', applied: 0, dismissed: 1 },
  ]);
});

test.each([
  ['{"version":2}', /newer Deputy/],
  ['{"version":1,"age', /damaged/],
])('leaves %s as it is, and says why', (text, message) => {
  const project = makeProject();
  const file = join(project.workspace.projectStore, 'verdicts.json');
  project.write(file, text);
  expect(() => recordVerdict(project.workspace, 'a', 'applied')).toThrow(message);
  expect(project.read(file)).toBe(text);
});
