import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readResolutions, recordResolution } from '../../../src/core/review/resolutions.ts';
import { makeProject } from '../../support/project.ts';

test('counts verdicts for each agent', () => {
  const { workspace } = makeProject();
  recordResolution(workspace, 'a', 'applied');
  recordResolution(workspace, 'a', 'dismissed');
  recordResolution(workspace, 'a', 'applied');
  recordResolution(workspace, 'b', 'dismissed');
  expect(readResolutions(workspace)).toEqual([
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
  expect(() => recordResolution(project.workspace, 'a', 'applied')).toThrow(message);
  expect(project.read(file)).toBe(text);
});
