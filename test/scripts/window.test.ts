import { once } from 'node:events';
import { createServer } from 'node:net';
import { parse } from 'jsonc-parser';
import { expect, onTestFinished, test } from 'vitest';
import { addSettings, lastingPort } from '../../scripts/window.ts';
import { makeProject } from '../support/project.ts';

test('each start has the port of the first, and says so when that is taken', async () => {
  const { dir } = makeProject();
  const port = await lastingPort(dir);
  expect(await lastingPort(dir)).toBe(port);
  const other = createServer().listen(port, '127.0.0.1');
  onTestFinished(() => void other.close());
  await once(other, 'listening');
  await expect(lastingPort(dir)).rejects.toThrow(`Port ${port} is in use`);
});

test("an older profile gets the settings that it lacks, and keeps the user's", () => {
  const project = makeProject({ 'settings.json': '{\n  // Mine\n  "a": 1\n}' });
  addSettings(project.dir, { a: 2, b: 'off' });
  expect(project.read('settings.json')).toContain('// Mine');
  expect(parse(project.read('settings.json'))).toEqual({ a: 1, b: 'off' });
});
