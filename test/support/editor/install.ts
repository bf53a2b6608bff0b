import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import { codeServer, privateOptions } from '../../../scripts/code-server.ts';
import { REPOSITORY } from '../project.ts';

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
  return remove;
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
