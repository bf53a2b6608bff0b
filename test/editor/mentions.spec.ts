import { byTurn, gate, inOrder, lastText, refusal, silence, systemText } from '../stand-in/server.ts';
import { expect, test } from '../support/editor.ts';
import { agentFile } from '../support/project.ts';
import { example } from './example.ts';
import { button, byTask, card, inspect, messageBox, newChat, openChat, say, transcriptOf } from './pages.ts';

test('mentioned agents are corrected, resumed and given budget, wherever the chat is', async ({ launch, standIn }) => {
  const project = example({
    '.claude/agents/first.md': agentFile('first'),
    '.claude/agents/second.md': agentFile('second'),
    '.claude/agents/thrifty.md': agentFile('thrifty', { deputy: { maxBudgetUsd: 0.2 } }),
  });
  const held = gate();
  const api = await standIn(
    byTask({
      'audit src/cart.js': byTurn({ text: 'Read the cart.', until: held.opened }, 'Read the stock.'),
      Fail: inOrder(refusal('no'), 'It works now.'),
      Hang: inOrder(silence(), 'Went on.'),
      Spend: inOrder({ text: 'Costly.', stopReason: 'pause_turn', usage: { input_tokens: 150_000 } }, 'Paid for.'),
    }),
  );
  const editor = await launch({ project, api });
  let chat = await openChat(editor);

  await test.step('a correction reaches the chosen agent, and no main model', async () => {
    await say(chat, '@first and @second audit src/cart.js');
    await expect.poll(() => api.requests).toHaveLength(2);
    const to = chat.getByRole('combobox', { name: 'To' });
    await expect(to.locator('option:checked')).toHaveText('first, second');
    await to.selectOption({ label: 'second: audit src/cart.js' });
    await say(chat, 'Sorry, I meant src/stock.js');
    await expect(chat.locator('.from-user').last()).toContainText('To second');
    await inspect(editor, chat, 'mention-recipients');
    held.open();
    await expect(chat.getByText('Read the stock.', { exact: true })).toBeVisible();
    await expect(to).toHaveCount(0);
    expect(api.requests.slice(2).map((request) => [systemText(request), lastText(request)])).toEqual([
      [expect.stringContaining('You are second.'), 'Sorry, I meant src/stock.js'],
    ]);
  });

  await test.step('a failure is told once, and goes when the agent is resumed from its transcript', async () => {
    await newChat(editor, chat);
    await say(chat, '@first Fail');
    await expect(card(chat, 'first')).toContainText('refused');
    await expect(button(chat, 'Stop')).toHaveCount(0);
    const shown = await chat.locator('.list, .dock').allInnerTexts();
    expect(shown.join().match(/refused|Resume|authority|agent-report/g)).toEqual(['refused', 'Resume']);
    await editor.screenshot('mention-failed');
    await card(chat, 'first').getByRole('button').first().click();
    await button(await transcriptOf(editor, 'first'), 'Resume').click();
    await expect(chat.locator('.scroller')).toContainText('It works now.');
    await expect(chat.locator('.scroller')).not.toContainText('refused');
    await expect(button(chat, 'Resume')).toHaveCount(0);
  });

  await test.step('a stopped agent resumes', async () => {
    await newChat(editor, chat);
    await say(chat, '@first Hang');
    await expect.poll(() => api.requests.map(lastText).at(-1)).toContain('Hang');
    await button(chat, 'Stop first').click();
    await button(card(chat, 'first'), 'Resume').click();
    await expect(chat.locator('.scroller')).toContainText('Went on.');
  });

  await test.step("Extend Budget shows and raises the agent's own cap", async () => {
    await newChat(editor, chat);
    await say(chat, '@thrifty Spend');
    await expect(editor.page.locator('.statusbar')).toContainText('1 paused');
    await button(chat, 'Extend Budget…').click();
    await expect(editor.quickInput).toContainText(/thrifty has used \$0\.\d+ of its own \$0\.20/);
    await expect(editor.quickInput.getByRole('textbox')).toHaveValue('0.20');
    await editor.screenshot('mention-budget');
    await editor.answer('dollars to add', '2');
    await expect(chat.locator('.scroller')).toContainText('Paid for.');
    await expect(editor.page.locator('.statusbar')).not.toContainText('paused');
  });

  await test.step('the chat moves to a tab and back with its draft, and its tab survives a reload', async () => {
    const tab = editor.page.getByRole('tab', { name: /^@thrifty Spend/ });
    await messageBox(chat).fill('A draft');
    await editor.command('deputy.openChatInTab');
    await expect(tab).toBeVisible();
    chat = await editor.webview('.picker');
    await expect(messageBox(chat)).toHaveValue('A draft');
    await editor.screenshot('chat-tab');
    await editor.reload();
    chat = await editor.webview('.picker');
    await expect(chat.locator('.scroller')).toContainText('Paid for.');
    await messageBox(chat).fill('A later draft');
    await editor.page.getByRole('button', { name: 'Move Chat to Side Bar' }).click();
    await expect(tab).toHaveCount(0);
    chat = await editor.webview('.picker');
    await expect(messageBox(chat)).toHaveValue('A later draft');
    await expect(chat.locator('.scroller')).toContainText('Paid for.');
  });
});
