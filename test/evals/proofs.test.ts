// Proves the labels of the reviewer's suite. It needs python3 and cc.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { caseFolders, readCase, soundCases } from '../../src/core/evals/index.ts';
import { makeProject, REPOSITORY } from '../support/project.ts';

const SUITE = join(REPOSITORY, 'evals/reviewer');
const ASSERT = "import assert from 'node:assert/strict';";
const TABLES = `CREATE TABLE customers (id); INSERT INTO customers VALUES (1), (2);
  CREATE TABLE orders (id, customer_id, paid); INSERT INTO orders VALUES (1, 1, 1), (2, 1, 0), (3, NULL, 1);`;
const NODE = JSON.stringify(process.execPath);

/** The file to write, its text, and the command that runs it. */
const LANGUAGES: Record<string, (code: string, proof: string) => [string, string, string]> = {
  '.js': (code, proof) => ['p.mjs', `${ASSERT}\n${code}\n${proof}`, `${NODE} p.mjs`],
  '.ts': (code, proof) => ['p.mts', `${ASSERT}\n${code}\n${proof}`, `${NODE} p.mts`],
  '.py': (code, proof) => ['p.py', `${code}\n${proof}`, 'python3 p.py'],
  '.sh': (code, proof) => ['p.sh', `${code}\n${proof}`, 'bash -n p.sh || exit 99; bash p.sh'],
  '.c': (code, proof) => [
    'p.c',
    `#include <assert.h>\n${code}\nint main(void) {\n${proof}}`,
    'cc p.c -o p || exit 99; ./p',
  ],
  '.sql': (code, proof) => [
    'p.mjs',
    `${ASSERT} import { DatabaseSync } from 'node:sqlite';
    const db = new DatabaseSync(':memory:');
    db.exec(${JSON.stringify(TABLES)});
    const rows = db.prepare(${JSON.stringify(code)}).all().map(Object.values);\n${proof}`,
    `${NODE} p.mjs`,
  ],
};

const { config } = makeProject();
const proofs = parse(readFileSync(join(SUITE, 'proofs.yaml'), 'utf8'));
const cases = soundCases(
  config,
  caseFolders(SUITE).map((folder) => readCase(config, folder)),
);

test('every case has a proof', () => {
  expect(cases.map(({ name }) => name)).toEqual(Object.keys(proofs).map((name) => `reviewer/${name}`));
  expect(cases.length).toBeGreaterThanOrEqual(40);
});

test.each(cases)('$name', ({ name, files, changes, graders: [grader] }) => {
  const run = (version: object) => {
    const [[file, code]] = Object.entries(version);
    const [script, text, command] = LANGUAGES[extname(file)](code, proofs[name.replace('reviewer/', '')]);
    const { dir, env } = makeProject({ [script]: text });
    return spawnSync('bash', ['-c', command], { cwd: dir, env: { ...env, HOME: process.env.HOME }, encoding: 'utf8' });
  };
  const [before, after] = [run(files), run(changes)];
  expect(before.status, before.stderr).toBe(0);
  expect(after.status === 0, after.stderr).toBe(grader.expect.length === 0);
  // The bug must show when the code runs, and not keep it from running.
  expect(`${after.status} ${after.stderr}`).not.toMatch(/^99|SyntaxError|NameError|ReferenceError|syntax error/);
});
