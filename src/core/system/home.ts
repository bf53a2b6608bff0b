import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export function homeOf(env: NodeJS.ProcessEnv): string {
  return (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir();
}

export function deputyHomeOf(env: NodeJS.ProcessEnv): string {
  return resolve(env.DEPUTY_HOME || join(homeOf(env), '.deputy'));
}
