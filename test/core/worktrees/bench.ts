import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { readConfig } from '../../../src/core/config/config.ts';
import { sha256 } from '../../../src/core/system/text.ts';
import { locateWorkspace } from '../../../src/core/system/workspace.ts';
import type { Site } from '../../../src/core/worktrees/checkout.ts';
import { enterWorktree } from '../../../src/core/worktrees/enter.ts';
import type { WorktreeState } from '../../../src/protocol/events.ts';
import type { Project } from '../../support/project.ts';

export const OWNER = 'aaaaaaaaaa';

export function siteOf(project: Project, folder = '.'): Site {
  const workspace = folder === '.' ? project.workspace : locateWorkspace([project.path(folder)], project.env);
  return { workspace, git: { path: 'git' } };
}

export function enter(site: Site, ownerId = OWNER, from = site.workspace.root): ReturnType<typeof enterWorktree> {
  return enterWorktree({ ...site, settings: readConfig(site.workspace).settings(), ownerId, from });
}

/** Plays an agent: enters a worktree, changes its files and leaves. */
export async function work(site: Site, change: (cwd: string) => void, ownerId = OWNER): Promise<WorktreeState> {
  const { cwd, leave } = await enter(site, ownerId);
  change(cwd);
  return leave();
}

/** Null removes a file. */
export function put(dir: string, files: Record<string, string | Uint8Array | null>): void {
  for (const [name, content] of Object.entries(files)) {
    const path = join(dir, name);
    fs.mkdirSync(dirname(path), { recursive: true });
    if (content === null) fs.rmSync(path, { recursive: true });
    else fs.writeFileSync(path, content);
  }
}

/** Every file's mode and content, and every link's target. */
export function filesOf(dir: string, prefix = ''): Record<string, string> {
  const entries = fs.readdirSync(dir, { withFileTypes: true }).flatMap((entry): [string, string][] => {
    const [path, name] = [join(dir, entry.name), prefix + entry.name];
    if (entry.name === '.git') return [];
    if (entry.isDirectory()) return Object.entries(filesOf(path, `${name}/`));
    if (entry.isSymbolicLink()) return [[name, `-> ${fs.readlinkSync(path)}`]];
    return [[name, `${(fs.statSync(path).mode & 0o777).toString(8)} ${fs.readFileSync(path, 'latin1')}`]];
  });
  return Object.fromEntries(entries);
}

/** What Deputy must never change. */
export function gitStateOf(project: Project): object {
  return {
    index: sha256(fs.readFileSync(project.path('.git/index'))),
    head: project.read('.git/HEAD') + project.git('rev-parse', 'HEAD'),
    stash: project.git('stash', 'list'),
    config: project.read('.git/config'),
  };
}

export function checkoutOf(project: Project): object {
  const status = project.git('--no-optional-locks', 'status', '--porcelain');
  return { ...gitStateOf(project), status, files: filesOf(project.dir) };
}

/** Ten numbered lines, some of them replaced. */
export function lines(replaced: Record<number, string> = {}, end = '\n'): string {
  return Array.from({ length: 10 }, (_, index) => (replaced[index + 1] ?? `line ${index + 1}`) + end).join('');
}
