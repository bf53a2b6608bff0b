// Takes the README's picture, .cache/screenshots/hero.png. The model's words in it are scripted.
import { byTurn, call, delegate, silence, together } from '../stand-in/server.ts';
import { expect, test } from '../support/editor.ts';
import { EXAMPLE, makeProject } from '../support/project.ts';
import { QUANTITY } from './example.ts';
import { byTask, card, openChat, say } from './pages.ts';

test('a review and a chat with three agents share the window', async ({ launch, standIn }) => {
  const permissions = { allow: ['Bash(npm test:*)'] };
  const files = {
    '.claude/settings.json': JSON.stringify({ permissions }),
    'test/slow.test.js': 'setTimeout(() => {}, 60_000);\n',
  };
  const project = makeProject(files, { from: EXAMPLE, git: true });
  const api = await standIn(
    byTask({
      'ready to ship': byTurn({
        text: 'The review found a wrong total at src/cart.js:9. I will have three agents look at the rest **in parallel**.',
        ...together(
          delegate('Explore', 'Find who uses the subtotal'),
          delegate('security-auditor', 'Audit the invoices'),
          delegate('test-runner', 'Run the tests'),
        ),
      }),
      'Find who uses': byTurn(call('Grep', { pattern: 'subtotal' }), {
        text: 'Only `total` calls it, so one fix is enough.',
        delayMs: 2000,
      }),
      'Audit the invoices': byTurn(call('Read', { file_path: 'src/invoices.js' }), silence()),
      'Run the tests': byTurn(call('Bash', { command: 'npm test' }), silence()),
      'src/cart.js': byTurn(call('ReportFindings', { findings: [QUANTITY] })),
    }),
  );
  const editor = await launch({ project, api, settings: { 'comments.openView': 'never' } });
  await editor.theme('dark');
  await editor.contextMenu(await editor.open('src/cart.js'), 'Review with code-reviewer');
  await expect(editor.page.locator('.review-widget:visible')).toContainText('charged as one');
  const chat = await openChat(editor);
  await editor.command('workbench.view.extension.deputy');
  const edge = (await editor.page.locator('.part.auxiliarybar').boundingBox())?.x ?? 0;
  const sashes = await editor.page
    .locator('.monaco-sash.vertical:not(.disabled)')
    .evaluateAll((all) => all.map((sash) => sash.getBoundingClientRect()).map(({ x, width }) => x + width / 2));
  const sash = sashes.find((x) => Math.abs(x - edge) < 10) ?? edge;
  await editor.page.mouse.move(sash, 700);
  await editor.page.mouse.down();
  await editor.page.mouse.move(sash - 110, 700, { steps: 3 });
  await editor.page.mouse.up();
  await say(chat, 'Is the shop ready to ship?');
  await expect(card(chat, 'Explore')).toContainText('Completed');
  await expect(card(chat, 'test-runner')).toContainText('Bash npm test');
  await expect(editor.row('Find who uses')).toHaveAttribute('aria-label', /Completed/);
  await expect(editor.page.locator('.statusbar')).toContainText('2 running');
  await editor.command('notifications.clearAll');
  await editor.screenshot('hero');
});
