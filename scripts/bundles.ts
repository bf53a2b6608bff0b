// The bundles. What an import() names is evaluated when it is first needed, and in the extension only then read.
import { globSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { BuildOptions } from 'esbuild';

const BUNDLE: BuildOptions = { bundle: true, minify: true, format: 'esm', splitting: true, logLevel: 'warning' };

const NODE: BuildOptions = {
  ...BUNDLE,
  outdir: 'dist',
  platform: 'node',
  target: 'node20',
  external: ['vscode', '@vscode/ripgrep'],
  // yaml's browser build is the same code as ES modules, so that what is unused can be left out.
  alias: {
    yaml: './node_modules/yaml/browser/index.js',
    'js-yaml': './scripts/unused-js-yaml.ts',
    '@anthropic-ai/sdk/resources/index': './scripts/unused-sdk-resources.ts',
    '@anthropic-ai/sdk/resources/beta/bedrock/bedrock': './scripts/unused-sdk-resources.ts',
  },
  mainFields: ['module', 'main'],
  loader: { '.md': 'text', '.yaml': 'text' },
  // Libraries in CommonJS need a `require`.
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
};

/** One script, which is a function for the launcher to call. The npm package holds these two, and the .vsix the rest. */
export const COMMAND_LINE: BuildOptions = {
  ...NODE,
  entryPoints: [{ in: 'src/cli/main.ts', out: 'cli/main' }],
  format: 'cjs',
  splitting: false,
  supported: { 'dynamic-import': false },
  define: { 'import.meta.dirname': '__dirname', 'import.meta.filename': '__filename' },
  banner: { js: '(function(require,__filename,__dirname){"use strict";' },
  footer: { js: '})' },
};

export const LAUNCHER: BuildOptions = { ...NODE, entryPoints: [{ in: 'src/cli/launcher.ts', out: 'cli' }], banner: {} };

export const EXTENSION: BuildOptions = {
  ...NODE,
  entryPoints: [
    { in: 'src/extension/main.ts', out: 'extension' },
    { in: 'src/language-server/main.ts', out: 'language-server' },
  ],
  chunkNames: 'extension/[name]-[hash]',
};

/** The sandbox's process and the threads for images and PDFs. Both packages hold them, beside the code that starts them. */
export function helpers(outdir: string): BuildOptions {
  const entryPoints = ['src/core/system/sandbox-host.ts', ...globSync('src/core/tools/*-worker.ts')];
  return { ...NODE, entryPoints, entryNames: '[name]', outdir, splitting: false };
}

export const WEBVIEW: BuildOptions = {
  ...BUNDLE,
  entryPoints: globSync('src/webview/*/main.tsx').map((file) => ({ in: file, out: basename(dirname(file)) })),
  outdir: 'dist/webview',
  target: 'chrome130',
  alias: { react: 'preact/compat', 'react-dom': 'preact/compat' },
  loader: { '.ttf': 'file' },
};
