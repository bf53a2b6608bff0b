// Ends processes on Linux and macOS. A child leads a process group, and carries a mark in its environment that finds
// the descendants which left the group, as `timeout` and daemons do.
import { execFile, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import type { Socket } from 'node:net';

/** Part of the variable's name, so that a Deputy started by a Deputy hands on both marks. */
export const MARK = `DEPUTY_PROCESS_${randomBytes(8).toString('hex')}`;

const SWEEP = `
if [ -d /proc/self ]; then found=$(grep -lsF "$1" /proc/[0-9]*/environ | cut -d/ -f3)
else found=$(ps -axEww -o pid=,command= | grep -F "$1" | awk -v own=$$ '$1 != own { print $1 }'); fi
[ -z "$found" ] || kill -s KILL $found`;

// Each line lists the live groups. The input ends when Deputy does, even by SIGKILL.
const WATCH = `
while read -r line; do groups=$line; done
[ -z "$groups" ] || kill -s KILL -- $groups
${SWEEP}`;

const OPTIONS = { cwd: '/', env: { PATH: '/usr/bin:/bin:/run/current-system/sw/bin' } };
const groups = new Set<number>();
let watcher: Socket | undefined;

/** Has a process group killed if Deputy ends first. */
export function watchGroup(leader: number): void {
  groups.add(leader);
  tellWatcher();
}

/** Forgets a group once it is empty, since the system may then give its number to a stranger. */
export function releaseGroup(leader: number, onEmpty: () => void): void {
  if (signalGroup(leader, 0)) {
    setTimeout(releaseGroup, 500, leader, onEmpty).unref();
    return;
  }
  groups.delete(leader);
  tellWatcher();
  onEmpty();
}

/** Gives false when the group is empty. */
export function signalGroup(leader: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return groups.has(leader) && process.kill(-leader, signal);
  } catch {
    return false;
  }
}

/** Kills every process whose mark begins with the prefix. */
export function sweep(prefix: string): Promise<void> {
  return new Promise((done) => execFile('/bin/sh', ['-c', SWEEP, 'sweep', `${MARK}=${prefix}`], OPTIONS, () => done()));
}

function tellWatcher(): void {
  watcher ??= startWatcher();
  watcher.write(`${[...groups].map((leader) => -leader).join(' ')}\n`);
}

function startWatcher(): Socket {
  const child = spawn('/bin/sh', ['-c', WATCH, 'deputy-watcher', `${MARK}=`], {
    ...OPTIONS,
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const forget = (): void => {
    watcher = undefined;
  };
  child.on('error', forget).on('exit', forget).unref();
  return (child.stdin as Socket).on('error', () => {}).unref();
}
