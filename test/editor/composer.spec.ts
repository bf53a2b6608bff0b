import { byTurn, gate, lastText, systemText } from '../stand-in/server.ts';
import { expect, test } from '../support/editor.ts';
import { jpegIn, largeClearPng } from '../support/images.ts';
import { agentFile, EXAMPLE, makeProject } from '../support/project.ts';
import { button, byTask, inspect, messageBox, newChat, openChat, say } from './pages.ts';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

test('takes typed, composed and attached input, and keeps the chats', async ({ launch, standIn }) => {
  const files = {
    '.claude/agents/검토자.md': agentFile('검토자', { model: 'opus' }, 'You check things in Korean.'),
    '.deputy/workflows/look.yaml': JSON.stringify({
      name: 'look',
      description: 'One step',
      inputs: { task: { description: 'What' } },
      steps: [{ id: 'look', agent: 'Explore', prompt: 'Look at {{inputs.task}}' }],
    }),
    '.env': 'TOKEN=made-up\n',
    'docs/read me.txt': 'A name with a space.\n',
  };
  const project = makeProject(files, { from: EXAMPLE, git: true });
  const streaming = gate();
  const words = Array.from({ length: 2000 }, (_, n) => `word${n}`).join(' ');
  const api = await standIn(
    byTask({
      Stream: byTurn({ text: words, wordDelayMs: 20, until: streaming.opened }),
      Markup: () => {
        const picture = `${api.url}/picture.png`;
        return `<img src="${picture}" onerror="document.title='ran'"> <script>document.title='ran'</script> ![chart](${picture}) [run](command:workbench.action.closeSidebar) [js](javascript:alert(1))`;
      },
    }),
  );
  const editor = await launch({ project, api });
  const chat = await openChat(editor);
  const box = messageBox(chat);
  const answered = () => expect(chat.locator('.row-text')).toHaveText('Done.');

  await test.step('Enter in a composition neither sends nor picks, and streaming does not break it', async () => {
    await say(chat, 'Stream');
    await expect(chat.locator('.row-text')).toContainText('word3');
    const input = await editor.page.context().newCDPSession(editor.page);
    const compose = (text: string) =>
      input.send('Input.imeSetComposition', { text, selectionStart: text.length, selectionEnd: text.length });
    await box.pressSequentially('@');
    await compose('거');
    const before = (await chat.locator('.row-text').innerText()).length;
    await expect.poll(async () => (await chat.locator('.row-text').innerText()).length).toBeGreaterThan(before + 100);
    await compose('검');
    await expect(chat.getByRole('option').first()).toContainText('검토자');
    await input.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 13 });
    await input.send('Input.insertText', { text: '검' });
    await expect(box).toHaveValue('@검');
    await expect(chat.locator('.from-user')).toHaveCount(1);
    await box.press('Enter');
    await expect(box).toHaveValue('@검토자 ');
    await button(chat, 'Stop').click();
    await expect(chat.locator('.row-outcome')).toContainText('Stopped');
    await expect(chat.locator('.row-text')).toContainText(/word3 [\s\S]*Cut off/);
    await expect(button(chat, 'Resume')).toBeVisible();
    streaming.open();
  });

  await test.step('a model can run and load nothing', async () => {
    await newChat(editor, chat);
    const fetched: string[] = [];
    editor.page.on('request', (request) => request.url().startsWith(api.url) && fetched.push(request.url()));
    await say(chat, 'Markup');
    await expect(chat.locator('.row-text')).toContainText('<script>');
    await expect(chat.locator('.row-text').locator('img, script, [href^=command], [href^=javascript]')).toHaveCount(0);
    await expect(chat.getByRole('link', { name: 'chart' })).toHaveAttribute('href', `${api.url}/picture.png`);
    // The policy is the second line of defence, and holds by itself.
    const blocked = await chat.evaluate((source) => {
      document.createElement('img').src = source;
      return new Promise((resolve) =>
        document.addEventListener('securitypolicyviolation', (event) => resolve(event.effectiveDirective)),
      );
    }, `${api.url}/other.png`);
    expect(blocked).toBe('img-src');
    expect(fetched.filter((url) => url.endsWith('picture.png'))).toEqual([]);
  });

  await test.step('files, the selection and images travel with the message', async () => {
    await newChat(editor, chat);
    await editor.open('src/cart.js');
    await editor.host(({ vscode }) => {
      Object.assign(vscode.window.activeTextEditor ?? {}, { selection: new vscode.Selection(7, 0, 10, 0) });
    });
    await editor.command('deputy.addToChat');
    await expect(chat.locator('.chip')).toHaveText('src/cart.js:8-10');
    await chat.locator('input[type=file]').setInputFiles([
      { name: 'shot.png', mimeType: 'image/png', buffer: Buffer.from(PIXEL, 'base64') },
      { name: 'diagram.png', mimeType: 'image/png', buffer: await largeClearPng() },
      { name: 'broken.png', mimeType: 'image/png', buffer: Buffer.from('no image') },
    ]);
    await expect(chat.getByRole('alert')).toContainText('broken.png is not an image');
    await box.evaluate((area, pixel) => {
      const clipboardData = new DataTransfer();
      const bytes = Uint8Array.from(atob(pixel), (byte) => byte.charCodeAt(0));
      clipboardData.items.add(new File([bytes], 'pasted.png', { type: 'image/png' }));
      area.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
    }, PIXEL);
    await expect(chat.locator('.chip')).toHaveText([/cart/, 'shot.png', 'diagram.png', 'pasted.png']);
    await box.pressSequentially('Compare @read');
    await chat.getByRole('option', { name: /read me/ }).click();
    await box.pressSequentially('with @src/stock.js, please');
    await inspect(editor, chat, 'chat-attaching');
    await box.press('Enter');
    await answered();
    const [request] = api.requests.slice(-1);
    for (const text of ['A name with a space.', project.read('src/stock.js'), 'sum += item.price;']) {
      expect(request && lastText(request)).toContain(text);
    }
    expect(JSON.stringify(request).match(/"media_type":"image\/png"/g)).toHaveLength(2);
    expect((await jpegIn(request)).getPixelColor(600, 20)).toBe(0xffffffff);
    await inspect(editor, chat, 'chat-attached');
  });

  await test.step('a message that is refused stays in the box', async () => {
    await say(chat, 'Look at @.env now');
    await expect(chat.getByRole('alert')).toContainText('may hold secrets');
    await expect(box).toHaveValue('Look at @.env now');
    expect(JSON.stringify(api.requests)).not.toContain('made-up');
    await say(chat, 'Look at @src/crat.js now');
    await expect(chat.getByRole('alert')).toContainText('Did you mean src/cart.js?');
    await inspect(editor, chat, 'chat-refused');
  });

  await test.step('the pickers set the agent, model and mode', async () => {
    await button(chat, 'Agent: main').click();
    await editor.quickInput.getByRole('textbox').fill('검토자');
    await editor.pick('검토자');
    await expect(chat.locator('.welcome')).toBeVisible();
    await button(chat, 'Model: opus').click();
    await editor.pick('haiku');
    await button(chat, 'Permissions: Ask First').click();
    await editor.screenshot('chat-window-modes');
    await editor.pick('Plan');
    await expect(button(chat, 'Permissions: Plan')).toBeVisible();
    await say(chat, 'Check it');
    await answered();
    expect(api.requests.slice(-1).map((request) => [request.model, systemText(request)])).toEqual([
      ['claude-haiku-5-5', expect.stringContaining('in Korean')],
    ]);
    await chat.getByRole('button', { name: /^Model/ }).click();
    await editor.pick('sonnet');
    await expect(button(chat, 'Model: claude-sonnet-5-6')).toBeVisible();
    await newChat(editor, chat);
    await expect(button(chat, 'Permissions: Ask First')).toBeVisible();
  });

  await test.step('a workflow runs in the chat', async () => {
    await say(chat, '/look the cart');
    await expect(chat.getByRole('article')).toContainText('Completed');
    await expect(chat.locator('.row-outcome')).toContainText('Done.');
    await inspect(editor, chat, 'chat-workflow');
    await say(chat, 'And now?');
    await expect(chat.locator('.from-user')).toContainText('And now?');
    await expect(chat.locator('.from-user')).toContainText('Result of look');
    await answered();
    expect(api.requests.slice(-1).map(lastText).join()).toMatch(/And now\?[\s\S]*look: the cart[\s\S]*Done\./);
  });

  await test.step('earlier chats can be renamed, opened and deleted', async () => {
    await box.pressSequentially('/hi');
    await expect(chat.getByRole('option')).toHaveCount(1);
    await box.press('Tab');
    await box.press('Enter');
    const entry = editor.quickInput.locator('.monaco-list-row').filter({ hasText: 'Markup' });
    await entry.hover();
    await editor.screenshot('chat-window-history');
    await entry.getByRole('button', { name: 'Rename' }).click();
    await editor.answer('New title', 'Odd text');
    await editor.pick('Odd text');
    await expect(chat.locator('.from-user')).toContainText('Markup');
    await editor.start('deputy.deleteChat');
    await editor.press(editor.dialog, 'Delete');
    await expect(chat.locator('.welcome')).toBeVisible();
    await box.pressSequentially('/');
    await expect(chat.getByRole('option', { name: /^\/verify/ })).toBeVisible();
    await say(chat, '/agents');
    await expect(editor.row('security-auditor')).toBeVisible();
  });
});
