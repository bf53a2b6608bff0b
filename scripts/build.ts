import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type BuildOptions, build } from 'esbuild';
import { COMMAND_LINE, EXTENSION, helpers, LAUNCHER, WEBVIEW } from './bundles.ts';
import { thirdPartyNotices } from './notices.ts';

/** The sandbox library looks for these beside its own code. */
const SANDBOX_FILES = [
  'vendor/seccomp/x64/apply-seccomp',
  'vendor/seccomp/arm64/apply-seccomp',
  'vendor/java-proxy-agent/srt-proxy-agent.jar',
];

async function bundle(folder: string, ...bundles: BuildOptions[]): Promise<void> {
  const results = await Promise.all(
    [...bundles, helpers(folder)].map((options) => build({ ...options, metafile: true })),
  );
  for (const file of SANDBOX_FILES) cpSync(`node_modules/@anthropic-ai/sandbox-runtime/${file}`, `${folder}/${file}`);
  writeFileSync(`${folder}/THIRD-PARTY-NOTICES.txt`, thirdPartyNotices(results.map((result) => result.metafile)));
}

rmSync('dist', { recursive: true, force: true });
await Promise.all([bundle('dist/cli', COMMAND_LINE, LAUNCHER), bundle('dist/extension', EXTENSION, WEBVIEW)]);

// esbuild leaves other characters than ASCII in regular expressions. A single one doubles the memory of V8's source.
const main = 'dist/cli/main.js';
const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
writeFileSync(main, readFileSync(main, 'utf8').replace(/[\x80-\uffff]/g, escaped));
