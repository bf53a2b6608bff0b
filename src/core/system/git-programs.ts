// A repository's own configuration can name programs that git runs even when it only reads. A repository may have come
// in an archive, so only a trusted project's own repository gets to do that.
import { existsSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { UserError } from './errors.ts';
import { isInAny, resolveLinks } from './paths.ts';
import type { Environment, Workspace } from './workspace.ts';

/** Runs a git command that starts no program, and gives its output. */
export type Query = (cwd: string, args: readonly string[]) => Promise<string>;

export interface ProgramSetting {
  readonly key: string;
  /** The settings that switch it off. */
  readonly off: Readonly<Record<string, string>>;
  /** It runs when git fetches an object. */
  readonly fetches?: boolean;
  /** A filter without which the files are unusable, such as one that decrypts them. */
  readonly isRequired?: boolean;
}

/** Each setting that names a program, with a value that runs none of the repository's choosing. */
const PROGRAMS: readonly (readonly [RegExp, string])[] = [
  [
    /^(core\.(fsmonitor|alternaterefscommand)|diff\.external|diff\..*\.command|filter\..*\.(clean|smudge|process))$/s,
    '',
  ],
  [/^diff\..*\.textconv$/s, 'cat'],
  [/^merge\..*\.driver$/s, 'git merge-file %A %O %B'],
  [/^(gpg\.(.*\.)?program|lfs\.extension\..*\.(clean|smudge)|lfs\.customtransfer\..*\.path)$/s, 'false'],
];

/** A partial clone fetches missing objects during any command, and then these run too. */
const TRANSPORT =
  /^(core\.(sshcommand|askpass|gitproxy)|credential\.(.*\.)?helper|remote\..*\.(uploadpack|vcs)|protocol\.(.*\.)?allow)$/s;
const PROMISOR = /^(extensions\.partialclone|remote\..*\.promisor)$/s;

/** What `git lfs install` and `git-crypt unlock` write. These run the user's own installation and nothing else. */
const USUAL = /^(?:"([^"$`]+)"|([\w/-]+)) (?:(?:clean|smudge)(?: --skip)?(?: -- %f)?|filter-process(?: --skip)?|diff)$/;
const BOOLEAN = /^(true|false|yes|no|on|off|[01]|)$/i;
const MAX_DEPTH = 8;

/**
 * The settings by which git in `cwd` would run a program that the user has not trusted. `deep` adds those of the
 * repositories inside it, which git enters when it looks for changes, and `hooks` the hooks that reading runs.
 */
export async function untrustedPrograms(
  query: Query,
  cwd: string,
  trust: Pick<Workspace, 'env' | 'trustedFolders'>,
  { deep, hooks }: { readonly deep?: boolean; readonly hooks?: boolean },
): Promise<ProgramSetting[]> {
  const gitDirOf = async (dir: string): Promise<string[]> =>
    linesOf(await query(dir, ['rev-parse', '--git-common-dir'])).map((path) => resolveLinks(resolve(dir, path)));
  const isTrusted = async (dir: string): Promise<boolean> => {
    const own = (await Promise.all((trust.trustedFolders ?? []).map(gitDirOf))).flat();
    return own.length > 0 && (await gitDirOf(dir)).some((path) => isInAny(own, path));
  };
  const visit = async (dir: string, depth: number): Promise<ProgramSetting[]> => {
    if (depth > MAX_DEPTH) throw new UserError(`${dir} is more than ${MAX_DEPTH} repositories deep.`);
    const [settings, hook, inner] = await Promise.all([
      programsIn(query, dir, trust.env.PATH ?? ''),
      hooks ? indexHook(query, dir) : [],
      deep ? innerRepositories(query, dir) : [],
    ]);
    const named = [...settings, ...hook];
    const found = named.length > 0 && (await isTrusted(dir)) ? [] : named;
    for (const repository of inner) found.push(...(await visit(repository, depth + 1)));
    return found;
  };
  return visit(cwd, 0);
}

/** An environment in which git runs none of these. Unlike `-c`, it can set a key that holds `=`. */
export function withoutPrograms(env: Environment, programs: readonly ProgramSetting[]): Environment {
  const result = { ...env, ...(programs.some(({ fetches }) => fetches) && { GIT_ALLOW_PROTOCOL: 'none' }) };
  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  const settings = programs.flatMap(({ off }) => Object.entries(off));
  const variables = settings.flatMap(([key, value], index): [string, string][] => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return { ...result, ...Object.fromEntries(variables), GIT_CONFIG_COUNT: String(first + settings.length) };
}

async function programsIn(query: Query, dir: string, path: string): Promise<ProgramSetting[]> {
  const listed = await query(dir, ['config', '--list', '--show-scope', '-z']);
  const own = Array.from(listed.matchAll(/([^\0]*)\0([^\0\n]*)\n?([^\0]*)\0/g))
    .filter(([, scope]) => scope === 'local' || scope === 'worktree')
    .map(([, , key = '', value = '']) => ({ key, value }));
  const fetches = own.some(({ key }) => PROMISOR.test(key));
  return own.flatMap(({ key, value }): ProgramSetting[] => {
    if (fetches && TRANSPORT.test(key)) return [{ key, off: {}, fetches }];
    const harmless = PROGRAMS.find(([pattern]) => pattern.test(key))?.[1];
    if (harmless === undefined || isUsual(key, value, path)) return [];
    if (key.includes('\uFFFD')) throw new UserError(`The git setting ${key} in ${dir} is not UTF-8. Remove it.`);
    const required = key.startsWith('filter.') ? key.replace(/\w+$/, 'required') : undefined;
    return [
      {
        key,
        off: { [key]: harmless, ...(required && { [required]: 'false' }) },
        isRequired: own.some((other) => other.key === required && !/^(false|no|off|0)$/i.test(other.value)),
      },
    ];
  });
}

function isUsual(key: string, value: string, path: string): boolean {
  if (key === 'core.fsmonitor') return BOOLEAN.test(value);
  const [, quoted, program = quoted ?? ''] = USUAL.exec(value) ?? [];
  const name = basename(program);
  const isInstalled = program === name || (isAbsolute(program) && path.split(delimiter).includes(dirname(program)));
  return value === '' || (/^git-(lfs|crypt)(\.exe)?$/.test(name) && isInstalled);
}

/** `git status` and `git diff` refresh the index, which runs this hook. */
async function indexHook(query: Query, dir: string): Promise<ProgramSetting[]> {
  const paths = linesOf(await query(dir, ['rev-parse', '--git-path', 'hooks/post-index-change']));
  return paths.filter((path) => existsSync(resolve(dir, path))).map((key) => ({ key, off: {} }));
}

async function innerRepositories(query: Query, dir: string): Promise<string[]> {
  const staged = await query(dir, ['ls-files', '--stage', '-z', '--', ':/']);
  const paths = Array.from(staged.matchAll(/(?:^|\0)160000 [^\t]*\t([^\0]*)/g), ([, path = '']) => join(dir, path));
  const garbled = paths.find((path) => path.includes('\uFFFD'));
  if (garbled) throw new UserError(`The name of the submodule ${garbled} is not UTF-8. Rename it.`);
  return paths.filter((path) => existsSync(join(path, '.git')));
}

function linesOf(output: string): string[] {
  return output ? [output.replace(/\n$/, '')] : [];
}
