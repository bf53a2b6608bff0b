// `git diff` and its kin print files that no argument names, so git is asked first which those are.
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { RunContext } from '../context/run-context.ts';
import type { Access } from '../permissions/access.ts';
import { runProcess } from '../system/process.ts';
import { policyOf } from './policy.ts';

const TIMEOUT_MS = 10_000;
const MAX_PROBES = 50;

/** Absolute paths, with undefined where git could not tell. */
export async function revealedByGit(access: Access, context: RunContext): Promise<(string | undefined)[]> {
  if (access.kind !== 'shell') return [];
  const { gitProbes } = await import('../permissions/shell/decide.ts');
  const probes = gitProbes(access.command, policyOf(context));
  if (probes.length > MAX_PROBES) return [undefined];
  const paths = new Set<string | undefined>();
  for (const { dir, args } of probes) {
    const env = context.config().settings().env;
    const { stdout, timedOut } = await runProcess({
      file: 'git',
      args,
      cwd: dir,
      env,
      timeoutMs: TIMEOUT_MS,
      signal: context.signal,
    });
    if (timedOut) paths.add(undefined);
    const top = topOf(dir) ?? dir;
    for (const name of stdout.split('\0').slice(0, -1)) {
      // A search in a revision puts that revision before each name.
      paths.add(resolve(top, args[0] === 'grep' ? name.replace(/^[^:]*:/, '') : name.replace(/^.*\n/s, '')));
    }
  }
  return [...paths];
}

function topOf(dir: string): string | undefined {
  if (existsSync(join(dir, '.git'))) return dir;
  return dirname(dir) === dir ? undefined : topOf(dirname(dir));
}
