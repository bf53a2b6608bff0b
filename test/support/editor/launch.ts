import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { LaunchOptions, Page } from '@playwright/test';
import { findBrowser } from '../../../scripts/browser.ts';
import { addressOf, codeServer, privateOptions, QUIET_SETTINGS } from '../../../scripts/code-server.ts';
import type { StandIn } from '../../stand-in/server.ts';
import type { Project } from '../project.ts';
import { Editor } from './workbench.ts';

export interface EditorOptions {
  readonly project: Project;
  /** The model, given through the editor's environment. Without one, Deputy has no key. */
  readonly api?: StandIn;
  /** User settings. */
  readonly settings?: Readonly<Record<string, unknown>>;
  readonly env?: Readonly<Record<string, string>>;
  /** Turns Workspace Trust on, so that the folder opens in Restricted Mode. */
  readonly restricted?: boolean;
  /** What to open in place of the project's folder: a folder, a `.code-workspace` file, or `false` for nothing. */
  readonly open?: string | false;
  /** Adds TypeScript's language service, which is slow to start. */
  readonly typescript?: boolean;
  /** A folder of installed extensions, in place of this run's. */
  readonly extensions?: string;
}

export const BROWSER: LaunchOptions = {
  executablePath: findBrowser(),
  args: [
    '--disable-gpu',
    '--disable-software-rasterizer',
    '--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess',
    '--disable-quic',
    '--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  ],
};

export const VIEWPORT = { width: 1400, height: 900 };

const SETTINGS = {
  ...QUIET_SETTINGS,
  // With no graphics card, whatever moves keeps a core busy.
  'editor.cursorBlinking': 'solid',
  'workbench.reduceMotion': 'on',
  'editor.minimap.enabled': false,
  // On by default in a browser, and off on the desktop.
  'files.autoSave': 'off',
  'git.openRepositoryInParentFolders': 'never',
  'json.schemaDownload.enable': false,
  'remote.autoForwardPorts': false,
  'security.workspace.trust.startupPrompt': 'never',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
};

/** Starts a VS Code of its own, with the extensions that `installExtensions` installed, and shows it in the page. */
export async function launchEditor(page: Page, options: EditorOptions): Promise<Editor> {
  const { project, api, restricted, open = project.dir } = options;
  // Short, because the path of a socket has about 100 bytes of room.
  const folder = mkdtempSync(join(tmpdir(), 'vs-'));
  mkdirSync(join(folder, 'data/User'), { recursive: true });
  writeFileSync(join(folder, 'data/User/settings.json'), JSON.stringify({ ...SETTINGS, ...options.settings }));
  writeFileSync(join(folder, 'config.yaml'), 'auth: none\n');

  const [node, entry] = await codeServer();
  const args = privateOptions(folder, options.extensions ?? process.env.DEPUTY_TEST_EXTENSIONS);
  args.push(`--builtin-extensions-dir=${process.env.DEPUTY_TEST_BUILT_INS}${options.typescript ? '-typescript' : ''}`);
  const socket = join(folder, 'driver.sock');
  // The set-up looks for Ollama and llama.cpp. It finds this, and never a server of the developer's.
  const nobody = createServer((_request, response) => response.writeHead(404).end()).unref();
  await once(nobody.listen(0, '127.0.0.1'), 'listening');
  const { port } = nobody.address() as AddressInfo;
  const local = { OLLAMA_HOST: `127.0.0.1:${port}`, LLAMA_ARG_PORT: String(port) };
  const server = spawn(node, [entry, ...args, ...(restricted ? [] : ['--disable-workspace-trust'])], {
    cwd: folder,
    env: {
      ...project.env,
      ...local,
      ...api?.env,
      EXTENSIONS_GALLERY: '{}',
      TEST_DRIVER_SOCKET: socket,
      ...options.env,
    },
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const exited = once(server, 'exit');
  const killGroup = (): void => {
    try {
      if (server.pid) process.kill(-server.pid, 'SIGKILL');
    } catch {
      // Every process of the group has ended already.
    }
  };
  process.once('exit', killGroup);
  const editor = new Editor(page, project, { socket, userData: join(folder, 'data') }, async () => {
    await page.close();
    nobody.close().closeAllConnections();
    killGroup();
    process.off('exit', killGroup);
    await exited;
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });

  try {
    const query = open ? `${open.endsWith('.code-workspace') ? 'workspace' : 'folder'}=${encodeURI(open)}` : 'ew=true';
    // Otherwise the server compresses the 20 MB of the workbench for every window.
    await page.setExtraHTTPHeaders({ 'Accept-Encoding': 'identity' });
    await page.goto(`${await addressOf(server.stdout)}/?${query}`);
    await editor.ready();
    return editor;
  } catch (error) {
    await editor.close();
    throw error;
  }
}
