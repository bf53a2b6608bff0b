// code-server is VS Code in a browser. The editor tests drive it, and `npm start` uses it where there is no `code`.
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';

const VERSION = '4.139.1';
const NODE_VERSION = '24.24.0';

/** Downloads are kept outside the checkout, so that clones share them. */
export const CACHE =
  process.env.DEPUTY_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'deputy');

/** The program and the first argument that start code-server. */
export type CodeServer = readonly [node: string, entry: string];

/** The code-server in the conda prefix `CODE_SERVER_PREFIX`, or else one from npm, which is installed on first use. */
export async function codeServer(): Promise<CodeServer> {
  const prefix = process.env.CODE_SERVER_PREFIX;
  if (prefix) return [join(prefix, 'bin/node'), join(prefix, 'share/code-server/out/node/entry.js')];
  const folder = join(CACHE, `code-server-${VERSION}`);
  if (!existsSync(folder)) await install(folder);
  return [join(folder, 'node_modules/node/bin/node'), join(folder, 'node_modules/code-server/out/node/entry.js')];
}

/** The options that keep code-server on loopback, off the network and inside `folder`. */
export function privateOptions(folder: string, extensions = join(folder, 'extensions')): string[] {
  return [
    `--config=${join(folder, 'config.yaml')}`,
    `--user-data-dir=${join(folder, 'data')}`,
    `--extensions-dir=${extensions}`,
    '--bind-addr=127.0.0.1:0',
    '--disable-telemetry',
    '--disable-update-check',
    '--disable-proxy',
    '--disable-getting-started-override',
    '--ignore-last-opened',
  ];
}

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
  console.error(`Fetching VS Code (code-server ${VERSION}, about 700 MB) into ${folder}. This happens once.`);
  mkdirSync(CACHE, { recursive: true });
  // It moves into place only when it is whole, so an interrupted download is never taken for a finished one.
  const partial = mkdtempSync(`${folder}.partial-`);
  const npm = (cwd: string, ...args: string[]): Promise<unknown> =>
    execa('npm', [...args, '--omit=dev', '--legacy-peer-deps', '--no-audit', '--no-fund'], { cwd });
  try {
    const vscode = join(partial, 'node_modules/code-server/lib/vscode');
    writeFileSync(join(partial, 'package.json'), JSON.stringify({ allowScripts: { node: true } }));
    // code-server's own install script needs a compiler, for modules that VS Code can run without.
    await npm(partial, 'install', '--ignore-scripts', `code-server@${VERSION}`, `node@${NODE_VERSION}`);
    await npm(partial, 'rebuild', 'node');
    await npm(vscode, 'install', '--ignore-scripts');
    await npm(join(vscode, 'extensions'), 'install', '--ignore-scripts');
    await npm(vscode, 'rebuild', '@vscode/spdlog').catch(() =>
      console.error("VS Code's logger could not be compiled. It runs without, but its Output panel shows no logs."),
    );
    if (!existsSync(folder)) renameSync(partial, folder);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}
