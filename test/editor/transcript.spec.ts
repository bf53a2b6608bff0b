import { spawn } from 'node:child_process';
import { appendFileSync, cpSync, globSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import type { RunEvent } from '../../src/protocol/events.ts';
import { byTurn, call, delegate, inOrder, overloaded, together } from '../stand-in/server.ts';
import { hasTestData, unpack } from '../support/data.ts';
import { type Editor, expect, test } from '../support/editor.ts';
import { EXAMPLE, makeProject, REPOSITORY } from '../support/project.ts';
import { button, byTask, card, inspect, messageBox, transcriptOf } from './pages.ts';

const textInEditor = (editor: Editor) =>
  editor.host(({ vscode }) => vscode.window.activeTextEditor?.document.getText() ?? '');

test('shows all that a run did, to read, search and export', async ({ launch, standIn }) => {
  const settings = {
    permissions: { allow: ['Edit(src/**)'], deny: ['Bash(rm:*)'] },
    hooks: { PreToolUse: [{ matcher: 'Edit', hooks: [{ type: 'command', command: 'exit 0' }] }] },
  };
  const project = makeProject({ '.claude/settings.json': JSON.stringify(settings) }, { from: EXAMPLE, git: true });
  const todos = [
    { content: 'Find the fault', status: 'completed', activeForm: 'Finding the fault' },
    { content: 'Fix the subtotal', status: 'in_progress', activeForm: 'Fixing the subtotal' },
    { content: 'Run the tests', status: 'pending', activeForm: 'Running the tests' },
  ];
  const reading = (file_path: string, delayMs: number) =>
    byTurn({ ...call('Read', { file_path }), delayMs }, 'Nothing to report.');
  const api = await standIn(
    byTask({
      'Fix the cart': inOrder(
        overloaded(),
        {
          thinking: 'The total is too low, so the loop is the place to start.',
          ...together(
            call('Read', { file_path: 'src/cart.js' }),
            delegate('Explore', 'Find its callers'),
            delegate('security-auditor', 'Audit it'),
          ),
        },
        together(
          call('TodoWrite', { todos }),
          call('Edit', {
            file_path: 'src/cart.js',
            old_string: 'item.price;',
            new_string: 'item.price * item.quantity;',
          }),
          call('Bash', { command: 'rm README.md' }),
        ),
        'The subtotal now counts every copy.',
      ),
      'Find its callers': reading('src/stock.js', 300),
      'Audit it': reading('src/invoices.js', 900),
    }),
  );
  const cli = spawn(process.execPath, [`${REPOSITORY}/dist/cli.js`, 'run', 'Fix the cart', '--trust', '--json'], {
    cwd: project.dir,
    env: { ...project.env, ...api.env },
  });
  const { id } = (await json(cli.stdout)) as { id: string };
  const editor = await launch({ project, api });
  await editor.command('deputy.openTranscript', id);
  const page = await transcriptOf(editor, 'main');
  const list = page.locator('.scroller');

  await expect(list.locator('.added')).toContainText('item.quantity');
  await expect(list.locator('.warning')).toContainText('Bash(rm:*)');
  await page.getByRole('button', { name: /^Edit src/ }).scrollIntoViewIfNeeded();
  await expect(list).toContainText('PreToolUse hook passed');
  await expect(page.locator('.lane')).toHaveCount(3);
  await expect(page.locator('.timeline')).toContainText(/kept about [\d.]+K tokens out/);
  await inspect(editor, page, 'transcript-end');
  await list.press('Home');
  await expect(list).toContainText('Retry 1');
  await expect(list).toContainText('so the loop is the place to start');
  await expect(card(page, 'Explore')).toContainText('Completed');

  await test.step('the search opens the row that holds the text', async () => {
    await list.press('Control+f');
    await page.getByRole('textbox', { name: 'Find' }).fill('free_shipping_from');
    await expect(page.getByRole('search')).toContainText('1 of 1');
    await expect(list.locator('.found')).toContainText('FREE_SHIPPING_FROM');
    await page.getByRole('textbox', { name: 'Find' }).fill('function total');
    await expect.poll(() => list.locator('.found .verbatim').evaluate((box) => box.scrollTop)).toBeGreaterThan(0);
    await inspect(editor, page, 'transcript-search');
    await page.getByRole('textbox', { name: 'Find' }).press('Escape');
  });

  await test.step('the exact request is what the server got', async () => {
    await list.press('End');
    await expect(list.getByText('The subtotal now counts every copy.')).toBeInViewport();
    await page.getByRole('link', { name: 'Request 4', exact: true }).click();
    await expect.poll(() => textInEditor(editor)).toContain('"messages"');
    expect({ stream: true, ...JSON.parse(await textInEditor(editor)) }).toEqual(api.requests.at(-1));
    await editor.command('workbench.action.closeActiveEditor');
  });

  await test.step('it fits a narrow window', async () => {
    await editor.page.setViewportSize({ width: 600, height: 900 });
    await inspect(editor, page, 'transcript-narrow');
    await editor.page.setViewportSize({ width: 1400, height: 900 });
  });

  await test.step('the export is Markdown', async () => {
    await button(page, 'Export to Markdown').click();
    await expect.poll(() => textInEditor(editor)).toMatch(/^# Fix the cart\n[\s\S]*```diff[\s\S]*counts every copy/);
  });

  await test.step('of 10,000 events only those on screen are rendered', async () => {
    const [journal = ''] = globSync(join(project.workspace.projectStore, id, 'main.jsonl'));
    const events: RunEvent[] = readFileSync(journal, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const [first, ...rest] = events.map((event) => JSON.stringify(event));
    const copies = Array.from({ length: 10_000 / rest.length + 1 }, (_, n) =>
      rest.join('\n').replaceAll('every copy', `copy ${n}.`),
    );
    const long = makeProject().path('main.jsonl');
    writeFileSync(long, `${[first?.replace(id, 'longlonglo').replace('"main"', '"long"'), ...copies].join('\n')}\n`);
    cpSync(long, journal.replace(id, 'longlonglo'));

    await editor.command('deputy.openTranscript', 'longlonglo');
    const big = await transcriptOf(editor, 'long');
    await expect(big.getByText(`counts copy ${copies.length - 1}.`)).toBeInViewport();

    expect(await big.locator('.row').count()).toBeLessThan(100);
    await button(big, 'Find').click();
    await big.getByRole('textbox', { name: 'Find' }).fill('counts copy 77.');
    await expect(big.getByText('counts copy 77.')).toBeInViewport();
    await big.getByRole('textbox', { name: 'Find' }).fill('FREE_SHIPPING_FROM =');
    await expect(big.getByRole('search')).toContainText(`1 of ${copies.length}`);
    await button(big, 'Go to the end').click();
    await expect(big.getByText(`counts copy ${copies.length - 1}.`)).toBeInViewport();
  });

  await editor.command('deputy.openTranscript', 'nosuchrun0');
  await expect((await editor.webview('#page > p')).getByRole('alert')).toContainText('no run "nosuchrun0"');
});

test("follows Claude Code's transcripts with no key, and offers nothing that would change them", async ({ launch }) => {
  test.skip(!hasTestData, 'needs DEPUTY_TEST_DATA');
  const project = makeProject();
  const folder = join(project.workspace.claudeHome, 'projects', project.dir.replace(/[^a-zA-Z0-9]/g, '-'));
  const [recorded = ''] = globSync(join(unpack('claude-transcripts'), '**/nested-background-maxturns/-srv-demo-proj'));
  cpSync(recorded, folder, { recursive: true });
  const session = '806c8aeb-f5d8-4066-bffd-32ab2d86ed33';
  const editor = await launch({ project });
  await editor.command('deputy.openTranscript', `claude:${session.replaceAll('-', '_')}`);
  const page = await editor.webview('.heading');
  await expect(page.locator('.heading')).toContainText('Claude Code, read-only');
  await expect(page.locator('.lane')).toHaveCount(5);
  await expect(messageBox(page)).toHaveCount(0);
  await inspect(editor, page, 'transcript-foreign');

  const message = { role: 'user', content: 'One more thing.' };
  appendFileSync(
    join(folder, `${session}.jsonl`),
    `${JSON.stringify({ type: 'user', uuid: 'new', timestamp: new Date(), message })}\n`,
  );
  await expect(page.getByText('One more thing.')).toBeInViewport();
  await expect(page.getByRole('button', { name: /^(Stop|Resume)/ })).toHaveCount(0);
});
