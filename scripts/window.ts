// Opens VS Code with Deputy on the example project. The window has a profile of its own, so the user's is untouched.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { applyEdits, modify, parse } from 'jsonc-parser';
import { addressOf, codeServer, privateOptions, QUIET_SETTINGS } from './code-server.ts';

export interface Window {
  /** Keeps the profile and the copy of the example. */
  readonly folder: string;
  readonly settings?: object;
  readonly env?: Record<string, string>;
}

export const EXAMPLE_COPY = 'bookshop';

const SETTINGS = {
  ...QUIET_SETTINGS,
  'remote.autoForwardPorts': false,
  'security.workspace.trust.startupPrompt': 'always',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.startupEditor': 'none',
};

/** Settles when the user has closed the window or pressed Ctrl+C. */
export async function openWindow(window: Window): Promise<void> {
  await prepareAndOpen(window).catch((error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  });
}

async function prepareAndOpen({ folder, settings, env = {} }: Window): Promise<void> {
  const project = join(folder, EXAMPLE_COPY);
  const profile = join(folder, 'data/User');
  const vsix = join(folder, 'deputy.vsix');
  if (!existsSync(project)) await copyExample(project);
  addSettings(profile, { ...SETTINGS, ...settings });
  console.log('Building Deputy...');
  await execa(process.execPath, ['scripts/package.ts', vsix]);
  console.log(`The example is in ${project}. Delete that folder to start afresh.`);
  console.log('Trust it when asked, then right-click src/cart.js and choose "Review with code-reviewer".');

  const open = (await hasDesktop()) ? onDesktop : inBrowser;
  await open({ folder, project, vsix, env });
}

/** Adds those that the profile lacks, so that what the user has changed stays. */
export function addSettings(profile: string, settings: object): void {
  const file = join(profile, 'settings.json');
  let text = existsSync(file) ? readFileSync(file, 'utf8') : '{}';
  for (const [key, value] of Object.entries(settings)) {
    if (parse(text)?.[key] !== undefined) continue;
    text = applyEdits(text, modify(text, [key], value, { formattingOptions: { insertSpaces: true, tabSize: 2 } }));
  }
  mkdirSync(profile, { recursive: true });
  writeFileSync(file, text);
}

/** The browser keeps the API key and the trust for one address, so every start uses the port of the first. */
export async function lastingPort(folder: string): Promise<number> {
  const file = join(folder, 'port');
  const wanted = existsSync(file) ? Number(readFileSync(file, 'utf8')) : 0;
  const probe = createServer();
  try {
    await once(probe.listen(wanted, '127.0.0.1'), 'listening');
  } catch {
    throw new Error(
      `Port ${wanted} is in use, perhaps by this window's last start. Free it, or delete ${file} to get another port, where you must enter the key again.`,
    );
  }
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  writeFileSync(file, String(port));
  return port;
}

/** The copy is a repository of its own, so that reviews of changes and worktrees work in it. */
async function copyExample(project: string): Promise<void> {
  cpSync('examples/bookshop', project, { recursive: true });
  const author = ['-c', 'user.name=Deputy', '-c', 'user.email=deputy@example.invalid', '-c', 'commit.gpgSign=false'];
  const git = execa({ cwd: project });
  await git`git init`;
  await git`git add --all`;
  await git`git ${author} commit --no-verify --message ${'Open the bookshop'}`;
}

async function hasDesktop(): Promise<boolean> {
  // In a remote terminal, `code` only passes requests on to another machine's window.
  const remote = process.env.VSCODE_IPC_HOOK_CLI;
  const screen = process.platform !== 'linux' || process.env.DISPLAY || process.env.WAYLAND_DISPLAY;
  const wsl = process.env.WSL_DISTRO_NAME;
  return !remote && !wsl && Boolean(screen) && !(await execa('code', ['--version'], { reject: false })).failed;
}

interface Opening {
  readonly folder: string;
  readonly project: string;
  readonly vsix: string;
  readonly env: Record<string, string>;
}

async function onDesktop({ folder, project, vsix, env }: Opening): Promise<void> {
  const profile = [`--user-data-dir=${join(folder, 'data')}`, `--extensions-dir=${join(folder, 'extensions')}`];
  await execa('code', [...profile, '--install-extension', vsix, '--force']);
  console.log('Opening VS Code. Close its window to stop.');
  await execa('code', [...profile, '--disable-telemetry', '--new-window', '--wait', project], { env });
}

async function inBrowser({ folder, project, vsix, env }: Opening): Promise<void> {
  if (process.platform === 'win32') throw new Error('Install VS Code, with `code` on the PATH, and try again.');
  const [node, entry] = await codeServer();
  const port = await lastingPort(folder);
  const password = randomBytes(12).toString('hex');
  writeFileSync(join(folder, 'config.yaml'), `auth: password\npassword: "${password}"\n`, { mode: 0o600 });
  const args = [entry, ...privateOptions(folder, undefined, port)];
  // These variables would override the password and the port, or send the command to another code-server.
  const unset = { PASSWORD: undefined, HASHED_PASSWORD: undefined, PORT: undefined, VSCODE_IPC_HOOK_CLI: undefined };
  const options = { env: { ...env, ...unset } };
  await execa(node, [...args, '--install-extension', vsix, '--force'], options);

  const server = execa(node, args, { ...options, buffer: false, stderr: 'ignore' });
  const address = await addressOf(server.stdout);
  console.log(`\n  Open      ${address}/?folder=${encodeURI(project)}\n  Password  ${password}\n\nCtrl+C stops it.`);
  await Promise.race([server, once(process, 'SIGINT')]);
  server.kill();
}
