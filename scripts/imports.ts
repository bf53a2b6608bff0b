// Which folder may import which. `npm run lint` checks it.
import { globSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

/** A folder imports only from itself and from the rows below it, types included. */
const LAYERS = [
  ['extension', 'cli', 'webview'],
  ['language-server'],
  ['core/engine.ts'],
  ['core/commands'],
  ['core/evals'],
  ['core/review', 'core/workflows', 'core/stats'],
  ['core/runs/conversation'],
  ['core/runs/turn'],
  ['core/runs/tree'],
  ['core/runs/state'],
  ['core/authoring'],
  ['core/approval'],
  ['core/tools', 'core/hooks', 'core/worktrees'],
  ['core/context'],
  ['core/permissions', 'core/journal'],
  ['core/model'],
  ['core/config'],
  ['core/system'],
  ['protocol'],
];

/** All that the front ends import of `core`: each folder's `index.ts`, and these, which must load alone to start fast. */
const SURFACE = [
  'engine.ts',
  'authoring/explain.ts',
  'config/problem.ts',
  'journal/claude-transcripts/sessions.ts',
  'review/record-files.ts',
  'stats/stats.ts',
  ...['errors', 'files', 'git', 'home', 'network', 'paths', 'ripgrep', 'stored', 'text', 'workspace'].map(
    (name) => `system/${name}.ts`,
  ),
];

/** Libraries that only some places may import. */
const LIBRARIES: readonly [library: RegExp, allowedIn: RegExp][] = [
  [/^vscode(-languageclient.*)?$/, /^extension\//],
  [/^(node:child_process|cross-spawn|execa)$/, /^core\/system\/(process|reaper)\.ts$/],
  [/^node:/, /^(?!webview|protocol)/],
];

/** Why a file may not import something. Both are relative to `src`, unless `target` is a library. */
function faultOf(file: string, target: string, isLibrary: boolean): string | undefined {
  if (isLibrary) {
    const isBarred = LIBRARIES.some(([library, allowedIn]) => library.test(target) && !allowedIn.test(file));
    return isBarred ? 'That library may not be used here.' : undefined;
  }
  const [from, to] = [folderOf(file), folderOf(target)];
  if (!from || !to) return 'Both files must be in a folder of the table.';
  if (from.name === to.name) return undefined;
  if (to.row <= from.row) return `${from.name} may import only from the rows below it.`;
  if (from.name === 'webview' && to.name !== 'protocol') return 'The webview imports only protocol.';
  const module = /^core\/(.*)/.exec(target)?.[1];
  const isHidden = module && !/^\w+\/index\.ts$/.test(module) && !SURFACE.includes(module);
  return isHidden && !file.startsWith('core/') ? "A front end imports core through a folder's index.ts." : undefined;
}

function folderOf(file: string): { name: string; row: number } | undefined {
  const folders = LAYERS.flatMap((names, row) => names.map((name) => ({ name, row })));
  return folders.find(({ name }) => file === name || file.startsWith(`${name}/`));
}

for (const path of globSync('**/*.{ts,tsx}', { cwd: 'src' })) {
  const file = path.replaceAll('\\', '/');
  for (const [, specifier = ''] of readFileSync(`src/${file}`, 'utf8').matchAll(
    /(?:\bfrom |import\(|^import )'([^']+)'/gm,
  )) {
    const isLibrary = !specifier.startsWith('.');
    if (!isLibrary && !/\.tsx?$/.test(specifier)) continue;
    const fault = faultOf(file, isLibrary ? specifier : posix.join(posix.dirname(file), specifier), isLibrary);
    if (!fault) continue;
    console.error(`src/${file} imports ${specifier}. ${fault} See scripts/imports.ts.`);
    process.exitCode = 1;
  }
}
