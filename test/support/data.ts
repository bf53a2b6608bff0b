import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';
import { makeProject } from './project.ts';

const folder = process.env.DEPUTY_TEST_DATA;

/** Whether the archives of other people's files are at hand. A test that needs one skips without them. */
export const hasTestData = Boolean(folder);

/** Unpacks `<name>.tar.gz` into a scratch folder, and gives that folder. */
export function unpack(name: string): string {
  const { dir } = makeProject();
  execFileSync('tar', ['-xzf', resolve(folder ?? '', `${name}.tar.gz`), '-C', dir]);
  return dir;
}
