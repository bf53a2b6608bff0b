// Programs that the scripts fetch from npm. They are kept outside the checkout, so that clones share them.
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';

export const CACHE =
  process.env.DEPUTY_CACHE || join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'deputy');

export function npm(cwd: string, ...args: string[]): Promise<unknown> {
  return execa('npm', [...args, '--omit=dev', '--legacy-peer-deps', '--no-audit', '--no-fund'], { cwd });
}

/** The cache's folder of that name. On first use, `install` fills it, starting from an empty npm project. */
export async function downloaded(name: string, install: (folder: string) => Promise<unknown>): Promise<string> {
  const folder = join(CACHE, name);
  if (existsSync(folder)) return folder;
  console.error(`Fetching ${name} into ${CACHE}. This happens once, and can take a few minutes.`);
  mkdirSync(CACHE, { recursive: true });
  // It moves into place only when it is whole, so an interrupted download is never taken for a finished one.
  const partial = mkdtempSync(`${folder}.partial-`);
  try {
    writeFileSync(join(partial, 'package.json'), JSON.stringify({ allowScripts: { node: true } }));
    await install(partial);
    if (!existsSync(folder)) renameSync(partial, folder);
    return folder;
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}
