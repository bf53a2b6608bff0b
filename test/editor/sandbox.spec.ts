import { byTurn, call } from '../stand-in/server.ts';
import { expect, test } from '../support/editor.ts';
import { NO_SANDBOX } from '../support/no-sandbox.ts';
import { agentFile, makeProject } from '../support/project.ts';
import { button, card, inspect, openChat, say } from './pages.ts';

test('an isolated agent runs commands with no prompt, and its card says what it did', async ({ launch, standIn }) => {
  test.skip(NO_SANDBOX !== undefined, NO_SANDBOX);
  const project = makeProject(
    {
      '.claude/agents/fixer.md': agentFile('fixer', { isolation: 'worktree' }),
      'check.sh': '#!/bin/sh\ntest -e src/cart.js',
      'lint.sh': '#!/bin/sh\ntouch "$HOME/.lint-cache"',
    },
    { git: true },
  );
  const script = byTurn(
    call('Write', { file_path: 'src/cart.js', content: 'fixed\n' }),
    call('Bash', { command: './check.sh' }),
    call('Bash', { command: './lint.sh --all --format=compact src/cart.js src/checkout.js' }),
    call('Bash', { command: './lint.sh', dangerouslyDisableSandbox: true }),
    'Fixed, and every check passes.',
  );
  const editor = await launch({ project, api: await standIn(script) });
  const chat = await openChat(editor);
  await say(chat, '@fixer Fix the cart');
  await expect(chat.getByText('It would run outside the sandbox.')).toBeVisible();
  const fixer = card(chat, 'fixer');
  await expect(fixer).toContainText('Sandboxed');
  await button(chat, 'Refuse').click();

  await fixer.getByRole('button', { name: '1 failed, 1 refused' }).click();
  await expect(fixer.getByRole('listitem')).toHaveText([
    'src/cart.js changed',
    './check.sh exit code 0',
    /^\.\/lint\.sh --all.* exit code 1$/,
    'Bash ./lint.sh refused; Bash(./lint.sh:*) would allow it',
  ]);
  await inspect(editor, chat, 'sandbox-facts');
});
