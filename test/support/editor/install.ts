import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import { codeServer, privateOptions } from '../../../scripts/code-server.ts';
import { REPOSITORY } from '../project.ts';

/** Built-in extensions that start by themselves in every window, and that no test needs. */
const UNUSED = /^(copilot|debug-|emmet|extension-editing|github|mermaid|ms-vscode|npm)/;

/**
 * Packages Deputy (or takes the file `DEPUTY_VSIX`) and installs it, with the driver, for every window of this run.
 * Gives the function that removes it.
 */
export default async function installExtensions(): Promise<() => void> {
  const folder = mkdtempSync(join(tmpdir(), 'deputy-vsix-'));
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  const extensions = join(folder, 'extensions');
  const vsix = process.env.DEPUTY_VSIX ?? join(folder, 'deputy.vsix');
  try {
    if (!process.env.DEPUTY_VSIX) await execa(process.execPath, ['scripts/package.ts', vsix], { cwd: REPOSITORY });
    await installDriver(join(extensions, 'test.driver-0.0.1'));
    const [node, entry] = await codeServer();
    linkBuiltIns(join(entry, '../../../lib/vscode/extensions'), join(folder, 'built-in'));
    writeFileSync(join(folder, 'config.yaml'), 'auth: none\n');
    await execa(node, [entry, ...privateOptions(folder, extensions), '--install-extension', vsix], {
      env: { HOME: folder, PATH: process.env.PATH, EXTENSIONS_GALLERY: '{}' },
      extendEnv: false,
    });
  } catch (error) {
    remove();
    throw error;
  }
  process.env.DEPUTY_TEST_EXTENSIONS = extensions;
  process.env.DEPUTY_TEST_BUILT_INS = join(folder, 'built-in');
  return remove;
}

function linkBuiltIns(from: string, to: string): void {
  for (const folder of [to, `${to}-typescript`]) mkdirSync(folder);
  for (const name of readdirSync(from).filter((each) => !UNUSED.test(each))) {
    symlinkSync(join(from, name), join(`${to}-typescript`, name));
    if (name !== 'typescript-language-features') symlinkSync(join(from, name), join(to, name));
  }
}

async function installDriver(folder: string): Promise<void> {
  const source = join(import.meta.dirname, 'driver');
  cpSync(join(source, 'package.json'), join(folder, 'package.json'));
  await build({
    entryPoints: [join(source, 'main.ts')],
    outfile: join(folder, 'main.cjs'),
    platform: 'node',
    format: 'cjs',
  });
}
