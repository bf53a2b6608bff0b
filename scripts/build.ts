import { existsSync, globSync, rmSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { type BuildOptions, build } from 'esbuild';

const shared: BuildOptions = { bundle: true, minify: true, format: 'esm', splitting: true, logLevel: 'warning' };

const programs = [
  { in: 'src/extension/main.ts', out: 'extension' },
  { in: 'src/cli/main.ts', out: 'cli' },
  { in: 'src/language-server/main.ts', out: 'language-server' },
].filter((program) => existsSync(program.in));

rmSync('dist', { recursive: true, force: true });
await Promise.all([
  // Every import() becomes a chunk of its own, which the three programs share and load when first needed.
  build({
    ...shared,
    entryPoints: programs,
    outdir: 'dist',
    platform: 'node',
    target: 'node20',
    external: ['vscode', '@vscode/ripgrep'],
    mainFields: ['module', 'main'],
    loader: { '.md': 'text', '.yaml': 'text' },
    banner: { js: "import{createRequire as __require}from'node:module';const require=__require(import.meta.url);" },
  }),
  build({
    ...shared,
    entryPoints: globSync('src/webview/*/main.tsx').map((file) => ({ in: file, out: basename(dirname(file)) })),
    outdir: 'dist/webview',
    target: 'chrome130',
    alias: { react: 'preact/compat', 'react-dom': 'preact/compat' },
    loader: { '.ttf': 'file' },
  }),
]);
