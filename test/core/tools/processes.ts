import { existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import type { Project } from '../../support/project.ts';

/** Three sleepers that write their ids to `pids`: a plain one, one that ignores SIGTERM, and one in a new session. */
export const SLEEPERS = `
sleep 300 & echo $! >> pids
(trap '' TERM; exec sleep 300) & echo $! >> pids
node -e 'const c = child_process.spawn("sleep", ["300"], {detached: true, stdio: "ignore"}); c.unref(); console.log(String(c.pid))' >> pids`;

export function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // In a container, nobody may collect an orphan that has died.
    return !(existsSync('/proc/self') && /\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8')));
  } catch {
    return false;
  }
}

export function pidsOf(project: Project): number[] {
  return existsSync(project.path('pids')) ? project.read('pids').trim().split('\n').map(Number) : [];
}

export async function started(project: Project, count: number): Promise<void> {
  await expect.poll(() => pidsOf(project).filter(isAlive), { timeout: 30_000 }).toHaveLength(count);
}

export async function allEnded(project: Project, count: number): Promise<void> {
  expect(pidsOf(project)).toHaveLength(count);
  await expect.poll(() => pidsOf(project).filter(isAlive), { timeout: 10_000 }).toEqual([]);
}
