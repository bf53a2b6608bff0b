import { existsSync } from 'node:fs';
import { byTurn, call, delegate, gate, lastText, silence, taskText, together } from '../stand-in/server.ts';
import { expect, test } from '../support/editor.ts';
import { agentFile } from '../support/project.ts';
import { example } from './example.ts';
import { button, byTask, card, inspect, messageBox, newChat, openChat, say, transcriptOf } from './pages.ts';

const ANSWER = `## Two faults

The subtotal at src/cart.js:9 **ignores the quantity**, and \`src/stock.js\` can go below zero.

\`\`\`js
// Charge for every copy.
sum += item.price * item.quantity;
\`\`\`

| File | Faults |
|---|--:|
| cart.js | 1 |

- See [the guide](https://example.invalid/guide).`;

test('directs three agents at once, and resumes one after a reload', async ({ launch, standIn }) => {
  const project = example({ '.claude/agents/builder.md': agentFile('builder', { tools: 'Bash', color: 'purple' }) });
  const command = `node -e "require('fs').writeFileSync('built.txt', 'built')"`;
  const [audit, tests] = [gate(), gate()];
  let reloaded = false;
  const api = await standIn(
    byTask({
      '@Explore Where': byTurn(
        {
          text: 'I will split this three ways.',
          ...together(
            delegate('security-auditor', 'Audit the invoices'),
            delegate('test-runner', 'Look for gaps in the tests'),
            delegate('builder', 'Build the release'),
          ),
        },
        ANSWER,
      ),
      'Where is the total': byTurn('It is summed at src/cart.js:9.'),
      'Audit the invoices': byTurn(
        { text: 'Starting with the paths.', ...call('Read', { file_path: 'src/invoices.js' }), until: audit.opened },
        () => (reloaded ? 'The audit found one flaw.' : silence('Now the markup.')),
      ),
      'Look for gaps': byTurn(
        { text: 'Counting tests.', ...call('Glob', { pattern: 'test/*' }), until: tests.opened },
        silence(),
      ),
      'Build the release': byTurn(call('Bash', { command }), 'The release is built.'),
    }),
  );
  const requestsOf = (task: string) => api.requests.filter((request) => taskText(request).startsWith(task));
  const editor = await launch({ project, api });
  let chat = await openChat(editor);
  await editor.screenshot('chat-window-empty');
  await inspect(editor, chat, 'chat-empty');

  await test.step('a mention starts that agent and nothing else', async () => {
    await messageBox(chat).pressSequentially('@e');
    await expect(chat.getByRole('option', { name: /cart.test.js/ })).toBeVisible();
    await inspect(editor, chat, 'chat-completion');
    await messageBox(chat).pressSequentially('xplor');
    await expect(chat.getByRole('option')).toHaveCount(1);
    await messageBox(chat).press('Enter');
    await messageBox(chat).pressSequentially('Where is the total?');
    await messageBox(chat).press('Enter');
    await expect(card(chat, 'Explore')).toContainText('Completed');
    expect(api.requests).toHaveLength(1);
    await chat.getByRole('link', { name: 'src/cart.js:9' }).click();
    const place = () => editor.host(({ vscode }) => vscode.window.activeTextEditor?.selection.start.line);
    await expect.poll(place).toBe(8);
  });

  await test.step('each agent has one card, and a prompt shows who asks for what', async () => {
    await say(chat, 'Check everything.');
    await expect(chat.locator('.prompt')).toContainText('main › builder');
    await expect(chat.locator('.prompt pre')).toHaveText(command);
    await expect(card(chat, 'security-auditor')).toContainText('Running');
    await expect(card(chat, 'test-runner')).toContainText('Running');
    await expect(card(chat, 'builder')).toContainText('Waiting for you');
    await expect(chat.locator('.scroller')).not.toContainText('Starting with the paths.');
    await inspect(editor, chat, 'chat-parallel');
    await editor.page.setViewportSize({ width: 1400, height: 560 });
    await expect(button(chat, 'Always')).toBeInViewport({ ratio: 1 });
    await editor.page.setViewportSize({ width: 1400, height: 900 });
    expect(existsSync(project.path('built.txt'))).toBe(false);
    await button(chat, 'Allow Once').click();
    await expect(card(chat, 'builder')).toContainText('The release is built.');
    expect(project.read('built.txt')).toBe('built');
  });

  await test.step('a message to one agent reaches it once, and no sibling', async () => {
    await card(chat, 'security-auditor').getByRole('button').first().click();
    const transcript = await transcriptOf(editor, 'security-auditor');
    await expect(transcript.locator('.scroller')).toContainText('Starting with the paths.');
    await expect(transcript.locator('.scroller')).not.toContainText('Counting tests.');
    await say(transcript, 'Skip the totals.');
    await expect(transcript.locator('.from-user')).toContainText('Skip the totals.');
    audit.open();
    tests.open();
    await expect(transcript.locator('.scroller')).toContainText('Now the markup.');
    await expect.poll(() => requestsOf('Look for gaps')).toHaveLength(2);
    const steered = api.requests.filter((request) => JSON.stringify(request).includes('Skip the totals.'));
    expect(steered).toEqual(requestsOf('Audit the invoices').slice(1));
    expect(JSON.stringify(steered).split('Skip the totals.')).toHaveLength(2);
    await messageBox(transcript).fill('A draft for the auditor');
    await editor.screenshot('chat-window');
  });

  await test.step('one stops, and one goes to the background', async () => {
    await button(chat, 'Stop test-runner').click();
    await expect(card(chat, 'test-runner')).toContainText('Stopped');
    await messageBox(chat).press('Control+b');
    await expect(card(chat, 'security-auditor')).toContainText('Running in background');
    await expect(chat.getByRole('heading', { name: 'Two faults' })).toBeVisible();
    await expect(chat.locator('.hljs-comment')).toHaveText('// Charge for every copy.');
    await inspect(editor, chat, 'chat-answer');
  });

  await test.step('tabs and drafts return after a reload, with the true status', async () => {
    await messageBox(chat).fill('A draft for the chat');
    await editor.page.waitForTimeout(500);
    await editor.reload();
    reloaded = true;
    chat = await editor.webview('.picker');
    const transcript = await transcriptOf(editor, 'security-auditor');
    await expect(messageBox(chat)).toHaveValue('A draft for the chat');
    await expect(messageBox(transcript)).toHaveValue('A draft for the auditor');
    await expect(transcript.locator('.scroller')).toContainText('Starting with the paths.');
    await expect(transcript.locator('.row-text').last()).toContainText(/Now the markup\.\s*Cut off/);
    await expect(card(chat, 'builder')).toContainText('Completed');
    await expect(card(chat, 'security-auditor')).toContainText('Paused');
    await inspect(editor, chat, 'chat-reloaded');
    await button(transcript, 'Resume').click();
    await expect(card(chat, 'security-auditor')).toContainText('The audit found one flaw.');
    await expect.poll(() => api.requests.map(lastText).join()).toContain('The audit found one flaw.');
    expect(api.rejected).toEqual([]);
  });
});

test('asks for what only the user can decide', async ({ launch, standIn }) => {
  const project = example({
    '.claude/agents/builder.md': agentFile('builder', { tools: 'Bash', background: true }),
    '.claude/agents/daring.md': agentFile('daring', { permissionMode: 'bypassPermissions' }),
  });
  const fix = {
    file_path: 'src/cart.js',
    old_string: 'sum += item.price;',
    new_string: 'sum += item.price * item.quantity;',
  };
  const options = [
    { label: 'Round up', description: 'The shop never loses a cent.' },
    { label: 'Round down', description: 'The customer never does.' },
  ];
  const questions = [
    { question: 'How should totals be rounded?', header: 'Rounding', options, multiSelect: false },
    { question: 'Which should be tested?', header: 'Tests', options, multiSelect: true },
  ];
  const asking = gate();
  const api = await standIn(
    byTask({
      'Fix the subtotal': byTurn(
        call('Read', { file_path: 'src/cart.js' }),
        call('Edit', fix),
        call('Edit', fix),
        'Fixed.',
      ),
      'Ask me': byTurn({ ...call('AskUserQuestion', { questions }), until: asking.opened }, 'Thanks.'),
      'Fan out': byTurn(
        together(...Array.from({ length: 9 }, (_, n) => delegate('general-purpose', `Part ${n}`))),
        'All done.',
      ),
      'Run `npm run build`': byTurn(
        call('Bash', { command: 'npm run build' }),
        'I was not allowed to.',
        'Trying again.',
      ),
      Spend: byTurn({ ...call('Glob', { pattern: '*' }), usage: { input_tokens: 150_000 } }, 'Done after all.'),
    }),
  );
  const editor = await launch({ project, api });
  const chat = await openChat(editor);
  const prompt = chat.locator('.prompt');
  const start = async (text: string): Promise<void> => {
    await newChat(editor, chat);
    await say(chat, text);
  };
  const sent = () => JSON.stringify(api.requests.at(-1));

  await test.step('an edit shows its diff, and a refusal its reason', async () => {
    await start('Fix the subtotal');
    await expect(prompt.locator('.added')).toContainText('item.quantity');
    await inspect(editor, chat, 'prompt-edit');
    await prompt.getByRole('textbox').fill('Explain it first');
    await prompt.getByRole('textbox').press('Enter');
    await expect.poll(sent).toContain('Explain it first');
    await expect(chat.locator('.scroller')).toContainText('You refused: Explain it first');
    await button(prompt, 'In This Chat').click();
    await expect(messageBox(chat)).toHaveValue('');
    await expect(chat.locator('.dock')).toContainText('1 file changed');
    await inspect(editor, chat, 'chat-edited');
    await button(chat, 'Review').click();
    await expect(editor.page.locator('.monaco-diff-editor').first()).toBeVisible();
    project.write('src/cart.js', `// Mine.\n${project.read('src/cart.js')}`);
    await button(chat, 'Revert').click();
    await editor.quickInput.getByRole('button', { name: 'OK' }).click();
    await expect(chat.locator('.dock')).toContainText('Reverted');
    await expect(button(chat, 'Revert')).toHaveCount(0);
  });

  await test.step('a question reaches the user while the chat is closed', async () => {
    await start('Ask me');
    await editor.command('workbench.action.closeAuxiliaryBar');
    asking.open();
    await expect(editor.page.locator('.statusbar')).toContainText('1 waiting');
    await editor.press(editor.notification('main is waiting'), 'Show Request');
    await expect(button(prompt, 'Answer')).toBeDisabled();
    await prompt.getByRole('radio', { name: /Round down/ }).check();
    await prompt.getByRole('checkbox', { name: /Round up/ }).check();
    await prompt.getByRole('textbox').last().fill('Halves too');
    await inspect(editor, chat, 'prompt-questions');
    await button(prompt, 'Answer').click();
    await expect.poll(sent).toMatch(/tool_result.*Round down.*Round up.*Halves too/);
    await expect(editor.page.locator('.statusbar')).not.toContainText('waiting');
  });

  await test.step('a fan-out can be moved to a cheaper model', async () => {
    await start('Fan out');
    await expect(prompt).toContainText('Start 9 agents?');
    await inspect(editor, chat, 'prompt-fan-out');
    await prompt.getByRole('combobox').selectOption('haiku');
    await button(prompt, 'Start').click();
    await expect(chat.locator('.scroller')).toContainText('All done.');
    const models = api.requests.filter((request) => taskText(request).startsWith('Part')).map(({ model }) => model);
    expect(models).toEqual(Array(9).fill('claude-haiku-5-5'));
  });

  await test.step('a background agent gets only what is ticked, and can be retried in front', async () => {
    await start('@builder @daring Run `npm run build`');
    await expect(prompt).toContainText('1 of 2');
    if (await prompt.getByText('wants to bypass').isHidden()) await button(prompt, 'Next request').click();
    await inspect(editor, chat, 'prompt-bypass');
    await button(prompt, 'Keep Asking').click();
    await expect(prompt.getByRole('checkbox', { name: /npm run build/ })).not.toBeChecked();
    await inspect(editor, chat, 'prompt-grants');
    await button(prompt, 'Start').click();
    await expect(prompt).toContainText('daring wants to use Bash');
    await button(prompt, 'Refuse').click();
    await expect(card(chat, 'builder')).toContainText('1 call lacked permission');
    await inspect(editor, chat, 'chat-unasked');
    await button(chat, 'Retry in Foreground').click();
    await expect(chat.locator('.scroller')).toContainText('Trying again.');
  });

  await test.step('work in a worktree is applied from its card', async () => {
    project.git('checkout', 'src/cart.js');
    await start('@bug-fixer Fix the subtotal');
    await expect(card(chat, 'bug-fixer')).toContainText('1 file changed in a worktree');
    await inspect(editor, chat, 'chat-worktree');
    await button(chat, 'Apply').click();
    await expect.poll(() => project.read('src/cart.js')).toContain(fix.new_string);
    await expect(card(chat, 'bug-fixer')).toContainText('Applied');
    await expect(button(chat, 'Apply')).toHaveCount(0);
    await editor.command('notifications.clearAll');
    await button(chat, 'Undo Apply').click();
    await expect.poll(() => project.read('src/cart.js')).not.toContain(fix.new_string);
    await expect(button(chat, 'Apply')).toBeVisible();
    await button(chat, 'Discard Changes').click();
    await expect(card(chat, 'bug-fixer').getByRole('button')).toHaveText([/bug-fixer/, 'What it did', 'Recover']);
    await button(chat, 'Recover').click();
    await expect(card(chat, 'bug-fixer')).toContainText('1 file changed in a worktree');
  });

  await test.step('the budget pauses a chat until it is extended', async () => {
    await editor.configure('deputy.limits.budgetUsd', 0.25);
    await start('Spend');
    await expect(button(chat, 'Extend Budget…')).toBeVisible();
    await inspect(editor, chat, 'chat-paused');
    await button(chat, 'Extend Budget…').click();
    await editor.answer('dollars to add', '50');
    await expect(chat.locator('.scroller')).toContainText('Done after all.');
    await expect(chat.locator('.toolbar .facts')).toContainText('of $50.25');
  });
});
