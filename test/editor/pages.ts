// Ways to reach the chat and transcript pages, and to check how they look.
import type { Frame, Locator } from '@playwright/test';
import axe from 'axe-core';
import { type Script, taskText } from '../stand-in/server.ts';
import { type Editor, expect } from '../support/editor.ts';

/** Plays the first script whose key is in the run's task. */
export function byTask(scripts: Record<string, Script>): Script {
  return (request) =>
    Object.entries(scripts).find(([task]) => taskText(request).includes(task))?.[1](request) ?? 'Done.';
}

/** Opens the chat in the secondary side bar, which is 300 px wide. */
export async function openChat(editor: Editor): Promise<Frame> {
  await editor.command('deputy.openChat');
  return editor.webview('.picker');
}

export async function newChat(editor: Editor, chat: Frame): Promise<void> {
  await editor.command('deputy.newChat');
  await expect(chat.locator('.welcome')).toBeVisible();
}

export function transcriptOf(editor: Editor, agent: string): Promise<Frame> {
  return editor.webview(`.heading strong:text-is("${agent}")`);
}

export const messageBox = (page: Frame): Locator => page.getByRole('textbox', { name: 'Message' });
export const card = (page: Frame, agent: string): Locator =>
  page.getByRole('article', { name: new RegExp(`^${agent}:`) });
export const button = (within: Frame | Locator, name: string): Locator =>
  within.getByRole('button', { name, exact: true });

export async function say(page: Frame, text: string): Promise<void> {
  await messageBox(page).fill(text);
  await button(page, 'Send').click();
}

/** In each theme: saves a screenshot, and expects nothing serious from axe and nothing wider than the page. */
export async function inspect(editor: Editor, page: Frame, name: string): Promise<void> {
  const kinds = { contrast: 'vscode-high-contrast', light: 'vscode-light', dark: 'vscode-dark' } as const;
  await page.evaluate(axe.source);
  // A webview is transparent, and axe cannot see what lies behind it.
  await page.evaluate(() => {
    document.body.style.background = `var(--vscode-${document.querySelector('.heading') ? 'editor' : 'sideBar'}-background)`;
  });
  for (const theme of ['contrast', 'light', 'dark'] as const) {
    await editor.theme(theme);
    await expect(page.locator('body')).toHaveAttribute('data-vscode-theme-kind', kinds[theme]);
    await editor.screenshot(`${name}-${theme}`, page.locator('body'));
    const { violations } = await page.evaluate(() => (window as unknown as { axe: typeof axe }).axe.run());
    const serious = violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 80)} ${node.any[0]?.message}`));
    expect.soft(serious.slice(0, 5), `${name} in ${theme}`).toEqual([]);
  }
  const overflowing = await page
    .locator('#page, .scroller, .prompt')
    .evaluateAll((boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.className));
  expect.soft(overflowing, name).toEqual([]);
}
