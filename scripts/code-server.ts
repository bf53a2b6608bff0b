// code-server is VS Code in a browser. The editor tests drive it, and `npm start` uses it where there is no `code`.
import { join } from 'node:path';
import { downloaded, npm } from './downloads.ts';

const VERSION = '4.139.1';
const NODE_VERSION = '24.24.0';

/** The program and the first argument that start code-server. */
export type CodeServer = readonly [node: string, entry: string];

/** The code-server in the conda prefix `CODE_SERVER_PREFIX`, or else one from npm, which is installed on first use. */
export async function codeServer(): Promise<CodeServer> {
  const prefix = process.env.CODE_SERVER_PREFIX;
  if (prefix) return [join(prefix, 'bin/node'), join(prefix, 'share/code-server/out/node/entry.js')];
  const folder = await downloaded(`code-server-${VERSION}`, install);
  return [join(folder, 'node_modules/node/bin/node'), join(folder, 'node_modules/code-server/out/node/entry.js')];
}

/** The options that keep code-server on loopback, off the network and inside `folder`. */
export function privateOptions(folder: string, extensions = join(folder, 'extensions'), port = 0): string[] {
  return [
    `--config=${join(folder, 'config.yaml')}`,
    `--user-data-dir=${join(folder, 'data')}`,
    `--extensions-dir=${extensions}`,
    `--bind-addr=127.0.0.1:${port}`,
    '--disable-telemetry',
    '--disable-update-check',
    '--disable-proxy',
    '--disable-getting-started-override',
    '--ignore-last-opened',
  ];
}

/** Settings that keep VS Code from calling home. `--disable-telemetry` alone does not reach its extensions. */
export const QUIET_SETTINGS = {
  'extensions.autoCheckUpdates': false,
  'extensions.autoUpdate': false,
  'extensions.ignoreRecommendations': true,
  'telemetry.telemetryLevel': 'off',
  'update.mode': 'none',
  'workbench.enableExperiments': false,
};

/** The address of a code-server that is starting, read from its output. */
export function addressOf(output: NodeJS.ReadableStream): Promise<string> {
  return new Promise((resolve, reject) => {
    let log = '';
    output.on('data', (chunk) => {
      log += String(chunk);
      const address = /listening on (http:\/\/127\.0\.0\.1:\d+)\//.exec(log)?.[1];
      if (address) resolve(address);
    });
    output.on('end', () => reject(new Error(`code-server ended before it listened:\n${log}`)));
  });
}

async function install(folder: string): Promise<void> {
  const vscode = join(folder, 'node_modules/code-server/lib/vscode');
  // code-server's own install script needs a compiler, for modules that VS Code can run without.
  await npm(folder, 'install', '--ignore-scripts', `code-server@${VERSION}`, `node@${NODE_VERSION}`);
  await npm(folder, 'rebuild', 'node');
  await npm(vscode, 'install', '--ignore-scripts');
  await npm(join(vscode, 'extensions'), 'install', '--ignore-scripts');
  await npm(vscode, 'rebuild', '@vscode/spdlog').catch(() =>
    console.error("VS Code's logger could not be compiled. It runs without, but its Output panel shows no logs."),
  );
}
