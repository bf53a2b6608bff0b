// Two copies of the installed extension that time their own activation: as it ships, and as one eager bundle.
import { cpSync, globSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { EXTENSION } from '../scripts/bundles.ts';
import type { Editor } from '../test/support/editor/workbench.ts';
import { makeProject, REPOSITORY } from '../test/support/project.ts';

const MAIN = 'src/extension/main.ts';

const STOPWATCH = `export async function activate(context) {
  const start = performance.now();
  await (await import('./dist/extension.js')).activate(context);
  return performance.now() - start;
}`;

/** Gives a folder of extensions in which Deputy waits for `activationMs`. */
export async function timedExtensions(kind: 'lazy' | 'eager'): Promise<string> {
  const { dir } = makeProject();
  cpSync(process.env.DEPUTY_TEST_EXTENSIONS ?? '', dir, { recursive: true });
  const folder = join(dir, globSync('deputy.*', { cwd: dir })[0] ?? '');
  const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  writeFileSync(
    join(folder, 'package.json'),
    JSON.stringify({ ...manifest, main: './stopwatch.js', activationEvents: [] }),
  );
  writeFileSync(join(folder, 'stopwatch.js'), STOPWATCH);
  if (kind === 'eager') await buildEagerly(join(folder, 'dist/extension.js'));
  return dir;
}

/** The same code, with everything that it would import later imported at once. */
async function buildEagerly(outfile: string): Promise<void> {
  const { metafile } = await build({ ...EXTENSION, entryPoints: [MAIN], metafile: true, write: false });
  const lazy = Object.values(metafile.outputs).flatMap(({ entryPoint }) =>
    entryPoint?.startsWith('src/') ? entryPoint : [],
  );
  const contents = [
    `export * from './${MAIN}';`,
    ...lazy.map((file, index) => `export * as part${index} from './${file}';`),
  ].join('\n');
  await build({
    ...EXTENSION,
    entryPoints: [],
    stdin: { contents, resolveDir: REPOSITORY },
    splitting: false,
    outdir: undefined,
    outfile,
  });
}

export function activationMs(editor: Editor): Promise<number> {
  return editor.host(async ({ vscode }) => {
    const deputy = vscode.extensions.getExtension<number>('deputy.deputy-subagents');
    if (!deputy || deputy.isActive) throw new Error('Deputy must be installed, and not active yet.');
    return await deputy.activate();
  });
}
