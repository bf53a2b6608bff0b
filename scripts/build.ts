import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { type BuildOptions, build } from 'esbuild';
import { COMMAND_LINE, EXTENSION, WEBVIEW } from './bundles.ts';
import { thirdPartyNotices } from './notices.ts';

async function bundle(folder: string, ...bundles: BuildOptions[]): Promise<void> {
  const results = await Promise.all(bundles.map((options) => build({ ...options, metafile: true })));
  mkdirSync(folder, { recursive: true });
  writeFileSync(`${folder}/THIRD-PARTY-NOTICES.txt`, thirdPartyNotices(results.map((result) => result.metafile)));
}

rmSync('dist', { recursive: true, force: true });
await Promise.all([bundle('dist/cli', COMMAND_LINE), bundle('dist/extension', EXTENSION, WEBVIEW)]);
