// Opens VS Code with Deputy on the example project. The window has a profile of its own, so the user's is untouched.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { addressOf, codeServer, privateOptions } from './code-server.ts';

export interface Window {
  /** Keeps the profile and the copy of the example. */
  readonly folder: string;
  readonly settings?: object;
  readonly env?: Record<string, string>;
}

export const EXAMPLE_COPY = 'bookshop';

const SETTINGS = {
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
  if (!existsSync(profile)) {
    mkdirSync(profile, { recursive: true });
    writeFileSync(join(profile, 'settings.json'), JSON.stringify({ ...SETTINGS, ...settings }, null, 2));
  }
  console.log('Building Deputy...');
  await execa(process.execPath, ['scripts/package.ts', vsix]);
  console.log(`The example is in ${project}. Delete that folder to start afresh.`);
  console.log('Trust it when asked, then right-click src/cart.js and choose "Review with code-reviewer".');

  const open = (await hasDesktop()) ? onDesktop : inBrowser;
  await open({ folder, project, vsix, env });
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
  await execa('code', [...profile, '--new-window', '--wait', project], { env });
}

async function inBrowser({ folder, project, vsix, env }: Opening): Promise<void> {
  if (process.platform === 'win32') throw new Error('Install VS Code, with `code` on the PATH, and try again.');
  const [node, entry] = await codeServer();
  const password = randomBytes(12).toString('hex');
  writeFileSync(join(folder, 'config.yaml'), `auth: password\npassword: "${password}"\n`, { mode: 0o600 });
  const args = [entry, ...privateOptions(folder)];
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
