import { once } from 'node:events';
import { globSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, type Frame, type Locator, type Page } from '@playwright/test';
import type { Project } from '../project.ts';
import type { HostScope } from './driver/main.ts';

const THEMES = {
  light: { name: 'Light Modern', marker: /(^| )vs( |$)/ },
  dark: { name: 'Dark Modern', marker: /(^| )vs-dark( |$)/ },
  contrast: { name: 'Default High Contrast', marker: /(^| )hc-black( |$)/ },
};
const START_UP = { timeout: 90_000, intervals: [50] };

interface Places {
  readonly socket: string;
  readonly userData: string;
}

/** One VS Code window. */
export class Editor {
  readonly page: Page;
  readonly project: Project;
  readonly close: () => Promise<void>;
  readonly #places: Places;
  #hostPid = 0;

  constructor(page: Page, project: Project, places: Places, close: () => Promise<void>) {
    this.page = page;
    this.project = project;
    this.#places = places;
    this.close = close;
  }

  /** Runs a function in the extension host. It is sent as text, so it has no closure; values travel as JSON. */
  async host<Value, Argument = undefined>(
    run: (scope: HostScope, argument: Argument) => Value,
    argument?: Argument,
  ): Promise<Awaited<Value>> {
    const sent = request({ socketPath: this.#places.socket, method: 'POST', agent: false });
    const [response] = await once(sent.end(JSON.stringify({ source: String(run), argument })), 'response');
    const { value, error } = (await json(response)) as { value: Awaited<Value>; error?: string };
    if (error) throw new Error(`In the extension host: ${error}`);
    return value;
  }

  /** Runs a command and waits for its end. For one that asks the user something, use `start`. */
  async command(id: string, ...args: unknown[]): Promise<void> {
    await this.#pace();
    return this.host(
      async ({ vscode }, it) => {
        await vscode.commands.executeCommand(it.id, ...it.args);
      },
      {
        id,
        args,
      },
    );
  }

  async start(id: string, ...args: unknown[]): Promise<void> {
    await this.#pace();
    return this.host(({ vscode }, it) => void vscode.commands.executeCommand(it.id, ...it.args), { id, args });
  }

  /** Shows a file of the project, and gives its text area. */
  async open(file: string): Promise<Locator> {
    await this.host(async ({ vscode }, path) => {
      await vscode.window.showTextDocument(vscode.Uri.file(path), { preview: false });
    }, this.project.path(file));
    const lines = this.page.locator('.editor-group-container.active .editor-instance .view-lines').first();
    await lines.locator('.view-line').first().waitFor();
    return lines;
  }

  /** Changes a user setting. */
  configure(key: string, value: unknown): Promise<void> {
    return this.host(({ vscode }, it) => vscode.workspace.getConfiguration().update(it.key, it.value, true), {
      key,
      value,
    });
  }

  /** A row of the Explorer or of any other tree, by text that it shows. */
  row(text: string | RegExp): Locator {
    return this.page.getByRole('treeitem').filter({ hasText: text });
  }

  notification(text: string | RegExp): Locator {
    return this.page.locator('.notification-toast').filter({ hasText: text });
  }

  /** VS Code shows at most three notifications in 800 ms and files the rest unseen, so actions keep a person's pace. */
  async #pace(): Promise<void> {
    await this.page.waitForFunction(() => performance.now() - Number(document.body.dataset.notifiedAt ?? 0) > 850);
  }

  async clearNotifications(): Promise<void> {
    await this.command('notifications.clearAll');
  }

  /** Clicks a button of a notification or a dialog. */
  async press(holder: Locator, name: string | RegExp, exact = false): Promise<void> {
    const button = holder.getByRole('button', { name, exact });
    await button.waitFor();
    await this.#pace();
    await button.click();
  }

  get dialog(): Locator {
    return this.page.locator('.monaco-dialog-box');
  }

  get quickInput(): Locator {
    return this.page.locator('.quick-input-widget');
  }

  /** Right-clicks, then chooses an item; more labels lead through submenus. */
  async contextMenu(target: Locator, ...labels: readonly (string | RegExp)[]): Promise<void> {
    await this.#pace();
    // A hover can take the click, and stays until the mouse leaves.
    await expect(async () => {
      await this.page.mouse.move(0, 0);
      await target.click({ button: 'right', timeout: 5000 });
      await expect(this.page.locator('.monaco-menu').first()).toBeVisible({ timeout: 5000 });
    }).toPass({ timeout: 60_000 });
    for (const name of labels) {
      const item = this.page.getByRole('menuitem', { name }).last();
      // A menu ignores clicks until a timer of its own has fired, which a busy machine delays. Keys work at once.
      await item.hover();
      await item.press('Enter');
    }
  }

  /** Chooses an item of the open quick pick. */
  async pick(text: string | RegExp): Promise<void> {
    await this.#pace();
    await this.quickInput.locator('.monaco-list-row').filter({ hasText: text }).first().click();
  }

  /** Answers the input box that shows `prompt`. */
  async answer(prompt: string | RegExp, text: string): Promise<void> {
    await expect(this.quickInput).toContainText(prompt);
    await this.#pace();
    await this.quickInput.locator('.quick-input-box input').fill(text);
    await this.page.keyboard.press('Enter');
  }

  /** The content of the visible webview that holds `selector`. A webview's frames lie outside its view's DOM. */
  async webview(selector: string): Promise<Frame> {
    let found: Frame | undefined;
    const look = async (): Promise<void> => {
      for (const frame of this.page.frames()) {
        const outer = frame.parentFrame();
        if (!outer?.parentFrame() || (await frame.locator(selector).count()) === 0) continue;
        if (await (await outer.frameElement()).isVisible()) found = frame;
      }
      expect(found, `a webview that holds ${selector}`).toBeDefined();
    };
    await expect(look).toPass({ timeout: 30_000, intervals: [50] });
    return found as Frame;
  }

  async theme(theme: keyof typeof THEMES): Promise<void> {
    await this.configure('workbench.colorTheme', THEMES[theme].name);
    await expect(this.page.locator('.monaco-workbench')).toHaveClass(THEMES[theme].marker);
  }

  /** Saves `.cache/screenshots/<name>.png`, of the window or a part of it, and gives its path. */
  async screenshot(name: string, part: Locator | Page = this.page): Promise<string> {
    const path = join(import.meta.dirname, '../../../.cache/screenshots', `${name}.png`);
    await part.screenshot({ path, animations: 'disabled' });
    return path;
  }

  /** Reloads the window, which starts a new extension host. */
  async reload(): Promise<void> {
    const loaded = this.page.waitForEvent('load');
    await this.start('workbench.action.reloadWindow').catch(() => {});
    await loaded;
    await this.ready();
  }

  /** Waits for the workbench and a new extension host. */
  async ready(): Promise<void> {
    await this.page.locator('.monaco-workbench .statusbar').waitFor(START_UP);
    // Spinners ignore `workbench.reduceMotion`.
    await this.page.addStyleTag({ content: '.codicon, .progress-bit { animation: none !important; }' });
    await this.page.evaluate(() => {
      const isToast = (node: Node) => node instanceof Element && node.matches('.notification-toast-container');
      new MutationObserver((changes) => {
        const isNew = changes.some(({ addedNodes }) => [...addedNodes].some(isToast));
        if (isNew) document.body.dataset.notifiedAt = String(performance.now());
      }).observe(document.body, { childList: true, subtree: true });
    });
    await expect(async () => {
      const pid = await this.host(() => process.pid);
      expect(pid).not.toBe(this.#hostPid);
      this.#hostPid = pid;
    }).toPass(START_UP);
  }

  /** What the extension host and Deputy's output channels have logged. */
  logs(): string {
    const files = globSync(['logs/*/exthost*/remoteexthost.log', 'logs/*/exthost*/deputy.*/*.log'], {
      cwd: this.#places.userData,
    });
    return files.map((file) => readFileSync(join(this.#places.userData, file), 'utf8')).join('\n');
  }
}
