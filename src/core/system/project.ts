// Which stored project a folder is. A project keeps its runs, worktrees and consents when its folder is renamed or
// moved, and another repository at its old path gets none of them.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { attempt } from './errors.ts';
import { writeAtomically } from './files.ts';
import { isInside, repositoryTop } from './paths.ts';
import { sha256 } from './text.ts';
import { recordOf } from './values.ts';

const VERSION = 1;
const RECORD = 'project.json';
/** A random id in the repository's git folder. It moves with the repository, and a clone does not get it. */
const MARK = 'deputy-id';

export interface Project {
  /** Stands for its folder in stored consents: the path where Deputy first met it, made unique. */
  readonly name: string;
  /** Where its folder has been, ending with where it is. */
  readonly roots: readonly string[];
}

interface Identity {
  /** The repository's mark and the folder's place in it. Empty without a mark, and absent without a repository. */
  readonly repository?: string;
  /** The folder's inode and time of birth, which a rename keeps. Not every file system has them. */
  readonly folder?: string;
}

interface Located {
  readonly projectStore: string;
  readonly project: Project;
}

type Stored = Project & Identity & { readonly store: string };

/** It writes only for a project that has something stored already. */
export function locateProject(deputyHome: string, root: string): Located {
  const projects = join(deputyHome, 'projects');
  const stem = `${basename(root)
    .replace(/[^\w-]+/g, '-')
    .slice(0, 40)}-${sha256(root).slice(0, 10)}`;
  const usual = readProject(join(projects, stem));
  const known = findProject(projects, root, usual);
  const roots = [...(known?.roots ?? []).filter((each) => each !== root), root];
  // Deputy 0.1 left no record, so a store that has none belongs to the folder that it is named after.
  let suffix = '';
  for (let count = 2; !known && readProject(join(projects, stem + suffix)); count++) suffix = `-${count}`;
  const name = known?.name ?? (suffix ? `${root}#${suffix}` : root);
  const located = { projectStore: known?.store ?? join(projects, stem + suffix), project: { name, roots } };
  if (existsSync(located.projectStore)) attempt(() => rememberProject(located));
  return located;
}

function findProject(projects: string, root: string, usual: Stored | undefined): Stored | undefined {
  const here = identityOf(root);
  const isHere = (stored: Stored): boolean => stored.roots.at(-1) === root;
  if (usual && isHere(usual) && isSame(usual, here)) return usual;
  const all = (attempt(() => readdirSync(projects)) ?? []).flatMap((name) => readProject(join(projects, name)) ?? []);
  const same = all.filter((stored) => isSame(stored, here));
  return (
    same.find(isHere) ??
    // A copy has the same mark, but its original is still in place.
    same.find((stored) => !isSame(stored, identityOf(stored.roots.at(-1) ?? root))) ??
    // With no mark, a folder that was restored or mounted again cannot be told from a new one.
    all.find((stored) => isHere(stored) && !stored.repository && stored.repository === here.repository)
  );
}

/** Records which folder a store belongs to. Call it before anything is stored for the project. */
export function rememberProject({ projectStore, project }: Located): void {
  const root = project.roots.at(-1) ?? '';
  const gitDir = repositoryAround(root)?.gitDir;
  if (gitDir) attempt(() => writeFileSync(join(gitDir, MARK), randomUUID(), { flag: 'wx' }));
  const [stored, here] = [readProject(projectStore), identityOf(root)];
  // If this is a new folder after all, the first one still finds its store wherever it has gone.
  const folder = stored && !here.repository && !isSame(stored, here) ? stored.folder : here.folder;
  const text = JSON.stringify({ version: VERSION, ...project, ...here, folder });
  const path = join(projectStore, RECORD);
  if (smallFile(path) === text || Number(dataOf(path).version) > VERSION) return;
  mkdirSync(projectStore, { recursive: true, mode: 0o700 });
  writeAtomically(path, text, 0o600);
}

/** Where a path that was stored earlier is now. */
export function movedPath({ roots }: Project, path: string): string {
  const holder = roots.filter((root) => isInside(root, path)).sort((a, b) => b.length - a.length)[0];
  return holder === undefined ? path : join(roots.at(-1) ?? holder, relative(holder, path));
}

/** A path as stored consents name it, which stays the same when the project moves. */
export function lastingPath({ name, roots }: Project, path: string): string {
  const root = roots.at(-1) ?? name;
  return path.startsWith(root) && isInside(root, path) ? name + path.slice(root.length) : path;
}

function repositoryAround(folder: string): { top: string; gitDir: string } | undefined {
  const top = repositoryTop(folder);
  if (top === undefined) return undefined;
  const link = /^gitdir: (.*)/.exec(smallFile(join(top, '.git')) ?? '')?.[1] ?? '.git';
  const gitDir = resolve(top, link);
  // Looking up a network path on Windows would send the user's credentials to that host.
  return !/^[\\/]{2}/.test(link) && existsSync(join(gitDir, 'HEAD')) ? { top, gitDir } : undefined;
}

function identityOf(root: string): Identity {
  const stats = attempt(() => statSync(root, { bigint: true }));
  if (!stats) return {};
  const around = repositoryAround(root);
  const mark = around && smallFile(join(around.gitDir, MARK));
  return {
    repository: around && (mark ? `${mark} ${relative(around.top, root)}` : ''),
    folder: stats.birthtimeNs > 0 ? `${stats.ino} ${stats.birthtimeNs}` : undefined,
  };
}

function isSame(a: Identity, b: Identity): boolean {
  return Boolean((a.repository && a.repository === b.repository) || (a.folder && a.folder === b.folder));
}

/** This runs at every start, so it does without zod. */
function readProject(store: string): Stored | undefined {
  const { name, roots, repository, folder } = dataOf(join(store, RECORD));
  if (typeof name !== 'string' || !Array.isArray(roots)) return undefined;
  const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
  return { store, name, roots: roots.map(String), repository: text(repository), folder: text(folder) };
}

function dataOf(path: string): Record<string, unknown> {
  return recordOf(attempt(() => JSON.parse(smallFile(path) ?? '{}')));
}

function smallFile(path: string): string | undefined {
  const stats = attempt(() => statSync(path, { throwIfNoEntry: false }));
  return stats?.isFile() && stats.size < 100_000 ? attempt(() => readFileSync(path, 'utf8')) : undefined;
}
