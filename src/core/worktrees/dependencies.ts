// Gives a worktree the packages that are installed in the user's checkout, in a way that runs the worktree's code.
//
// A link to the whole folder would not do: workspace packages and editable installs in it lead to the checkout.
import {
  constants,
  copyFileSync,
  type Dirent,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { cp, rename, rm } from 'node:fs/promises';
import { basename, delimiter, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { escapeRegExp } from '../../protocol/format.ts';
import { attempt, ifPresent } from '../system/errors.ts';
import { removeFolder } from '../system/files.ts';
import { fieldsOf } from '../system/git.ts';
import { inWorktree, isInside, type Mirror } from '../system/paths.ts';
import type { Environment } from '../system/workspace.ts';
import type { Checkout } from './checkout.ts';

const MANIFESTS = ['package.json', 'pyproject.toml', 'setup.py', 'requirements.txt'];
/** Marks a folder as Deputy's, and keeps it out of the agent's work whatever the project ignores. */
const IGNORE_ALL = '# Deputy made this folder from the one in your checkout.\n*\n';
/** Tools write here while they run, so the worktree gets empty ones. */
const CACHES = ['.cache', '.tmp', '.vite', '.vite-temp'];
const PROGRAMS = process.platform === 'win32' ? 'Scripts' : 'bin';

/** The checkout's `node_modules` and virtual environments, relative to its top. `root` is the workspace. */
export async function findDependencies(checkout: Checkout, root: string): Promise<string[]> {
  const { stdout } = await checkout.attempt(['ls-files', '-z', '--', ...MANIFESTS.map((name) => `:(glob)**/${name}`)]);
  const folders = ['.', relative(checkout.dir, root), ...fieldsOf(stdout.toString()).map((file) => dirname(file))];
  const paths = folders.flatMap((folder) => ['node_modules', '.venv', 'venv'].map((name) => join(folder, name)));
  return [...new Set(paths)].filter((path) => existsSync(join(checkout.dir, path, isPython(path) ? 'pyvenv.cfg' : '')));
}

function isPython(path: string): boolean {
  return basename(path) !== 'node_modules';
}

/** Adds what the worktree lacks, so it also finishes after a crash, and follows what the user has installed since. */
export function provideDependencies(mirror: Mirror, paths: readonly string[]): void {
  for (const path of paths) {
    const folder = join(mirror.worktree, path);
    if (existsSync(dirname(folder)) && makeRoom(mirror.worktree, path)) {
      mkdirSync(folder);
      writeFileSync(join(folder, '.gitignore'), IGNORE_ALL);
    }
    if (!isProvided(folder)) continue;
    if (isPython(path)) layerEnvironment(mirror, path);
    else linkPackages(mirror, path);
  }
}

/** Makes the folders above a new path. Gives false when the path is taken or lies behind a link. */
export function makeRoom(worktree: string, path: string): boolean {
  const full = join(worktree, path);
  let above = dirname(full);
  while (!existsSync(above)) above = dirname(above);
  if (realpathSync.native(above) !== above || ifPresent(() => lstatSync(full))) return false;
  mkdirSync(dirname(full), { recursive: true });
  return true;
}

function isProvided(folder: string): boolean {
  const marker = join(folder, '.gitignore');
  // An agent may have put anything here, such as a link, or a pipe that would never end.
  const isPlain = (): boolean => realpathSync.native(marker) === marker && statSync(marker).isFile();
  return attempt(() => isPlain() && readFileSync(marker, 'utf8') === IGNORE_ALL) ?? false;
}

/** Scopes and `.bin` hold packages and programs, and are none themselves. */
function isGroup(entry: Dirent): boolean {
  return entry.isDirectory() && /^(@|\.bin$)/.test(entry.name);
}

/** One link for each package. The user's own links are made again, and so lead to the worktree's packages. */
function linkPackages(mirror: Mirror, folder: string): void {
  for (const entry of readdirSync(join(mirror.checkout, folder), { withFileTypes: true })) {
    const path = join(folder, entry.name);
    const [from, to] = [join(mirror.checkout, path), join(mirror.worktree, path)];
    if (isGroup(entry)) linkPackages(mirror, path);
    else if (CACHES.includes(entry.name) || !makeRoom(mirror.worktree, path)) continue;
    else if (entry.isFile()) copyFileSync(from, to);
    else
      symlinkSync(
        entry.isSymbolicLink() ? inWorktree(resolve(dirname(from), readlinkSync(from)), mirror) : placeOf(from),
        to,
        'junction',
      );
  }
  if (basename(folder) !== 'node_modules') return;
  for (const path of cachesIn([folder])) if (makeRoom(mirror.worktree, path)) mkdirSync(join(mirror.worktree, path));
}

/** The user's folder of packages may itself be a link, which the sandbox hides with the rest of the checkout. */
function placeOf(path: string): string {
  return join(realpathSync.native(dirname(path)), basename(path));
}

/** A virtual environment of its own, which finds the user's packages through a `.pth` file and installs into itself. */
function layerEnvironment(mirror: Mirror, venv: string): void {
  const source = realpathSync.native(join(mirror.checkout, venv));
  const namesIn = (folder: string): string[] =>
    (attempt(() => readdirSync(join(source, folder))) ?? []).map((name) => join(folder, name));
  const sites = [...namesIn('lib'), 'Lib']
    .map((folder) => join(folder, 'site-packages'))
    .filter((site) => existsSync(join(source, site)));
  // A launcher on Windows holds the path of the user's interpreter, and cannot be rewritten as text.
  const programs = namesIn(PROGRAMS).filter((path) => !/^(?!python).*\.exe$/.test(basename(path)));
  const pointers = sites
    .flatMap(namesIn)
    .filter((path) => /\.(pth|egg-link)$|^_.*editable.*\.py$/.test(basename(path)));
  const renames = new Map([
    [source, join(mirror.worktree, venv)],
    [mirror.checkout, mirror.worktree],
  ]);
  for (const path of ['pyvenv.cfg', 'lib64', ...programs, ...pointers])
    copyRetargeted(mirror, join(venv, path), renames);
  for (const site of sites) {
    // Python reads these files in the order of their names, and the others may import a package.
    const path = join(venv, site, '0-checkout.pth');
    if (makeRoom(mirror.worktree, path)) writeFileSync(join(mirror.worktree, path), `${join(source, site)}\n`);
  }
}

/** Copies a file or a link, with the paths in a text renamed. */
function copyRetargeted({ checkout, worktree }: Mirror, path: string, renames: ReadonlyMap<string, string>): void {
  const [from, to] = [join(checkout, path), join(worktree, path)];
  const [target, stats] = [attempt(() => readlinkSync(from)), attempt(() => statSync(from))];
  if (!(target || stats?.isFile()) || !makeRoom(worktree, path)) return;
  if (target) return symlinkSync(target, to);
  copyFileSync(from, to, constants.COPYFILE_FICLONE);
  const text = stats && stats.size < 1_000_000 ? readFileSync(from, 'utf8') : '\0';
  if (text.includes('\0')) return;
  const names = [...renames.keys()].map(escapeRegExp);
  // `/work/app` must not match the start of `/work/app-utils`.
  const renamed = text.replace(
    new RegExp(`(${names.join('|')})(?![^/\\\\'"\\s])`, 'g'),
    (name) => renames.get(name) ?? name,
  );
  if (renamed !== text) writeFileSync(to, renamed);
}

/** Replaces the links to the user's packages with copies, before a command that could write through them. */
export async function copyLinkedPackages(mirror: Mirror, paths: readonly string[]): Promise<void> {
  const copyIn = async (folder: string): Promise<void> => {
    for (const entry of readdirSync(join(mirror.worktree, folder), { withFileTypes: true })) {
      const path = join(folder, entry.name);
      const [from, to] = [join(mirror.checkout, path), join(mirror.worktree, path)];
      if (isGroup(entry)) await copyIn(path);
      if (!entry.isSymbolicLink() || !existsSync(from) || resolve(readlinkSync(to)) !== placeOf(from)) continue;
      const draft = join(dirname(to), `.${entry.name}.copy`);
      await removeFolder(draft);
      await cp(from, draft, { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE });
      await rm(to);
      await rename(draft, to);
    }
  };
  for (const path of paths) if (!isPython(path) && isProvided(join(mirror.worktree, path))) await copyIn(path);
}

export function cachesIn(paths: readonly string[]): string[] {
  return paths.flatMap((path) => (isPython(path) ? [] : CACHES.map((name) => join(path, name))));
}

/** The folders of the virtual environments' programs. */
export function programsIn(paths: readonly string[]): string[] {
  return paths.filter(isPython).map((path) => join(path, PROGRAMS));
}

/** Activates the virtual environment that is nearest above `cwd`, and turns `PYTHONPATH` to the worktree. */
export function activated(env: Environment, mirror: Mirror, paths: readonly string[], cwd: string): Environment {
  const [venv] = paths
    .filter(isPython)
    .map((path) => join(mirror.worktree, path))
    .filter((path) => isInside(dirname(path), cwd) && existsSync(path))
    .sort((a, b) => dirname(b).length - dirname(a).length);
  const turned = (path: string): string => (isAbsolute(path) ? inWorktree(path, mirror) : path);
  const name = env.Path === undefined ? 'PATH' : 'Path';
  return {
    ...env,
    PYTHONPATH: env.PYTHONPATH?.split(delimiter).map(turned).join(delimiter),
    ...(venv && { VIRTUAL_ENV: venv, [name]: join(venv, PROGRAMS) + delimiter + (env[name] ?? '') }),
  };
}
