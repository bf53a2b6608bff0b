import { spawnSync } from 'node:child_process';

/** A failed build leaves no command line, so the tests that need it fail and the others still run. */
export function setup(): void {
  if (!process.env.DEPUTY_SKIP_BUILD) spawnSync(process.execPath, ['scripts/build.ts'], { stdio: 'inherit' });
}
