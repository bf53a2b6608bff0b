// The fixtures of the editor tests: the packaged extension in a real VS Code.
import { test as base } from '@playwright/test';
import { type StandIn, startStandIn } from '../stand-in/server.ts';
import { type EditorOptions, launchEditor } from './editor/launch.ts';
import type { Editor } from './editor/workbench.ts';
import { removeProjects } from './project.ts';

export { expect } from '@playwright/test';
export type { Editor };

interface Fixtures {
  /** Starts a stand-in that closes after the test. */
  standIn: typeof startStandIn;
  /** Opens a window that closes after the test. That takes seconds, so let one test cover a whole journey. */
  launch: (options: EditorOptions) => Promise<Editor>;
}

export const test = base.extend<Fixtures>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  standIn: async ({}, use) => {
    const started: StandIn[] = [];
    await use(async (script, options) => {
      const api = await startStandIn(script, { delayMs: Number(process.env.DEPUTY_TEST_DELAY_MS ?? 0), ...options });
      started.push(api);
      return api;
    });
    await Promise.all(started.map((api) => api.close()));
  },

  launch: async ({ context }, use, info) => {
    const editors: Editor[] = [];
    await use(async (options) => {
      const editor = await launchEditor(await context.newPage(), options);
      editors.push(editor);
      return editor;
    });
    for (const [index, editor] of editors.entries()) {
      if (info.status !== info.expectedStatus) {
        await editor.page.screenshot({ path: info.outputPath(`window-${index}.png`) }).catch(() => {});
        console.error(editor.logs().replace(/^.*(code-server|_doActivateExtension vscode\.).*\n/gm, ''));
      }
      await editor.close();
    }
    removeProjects();
  },
});
