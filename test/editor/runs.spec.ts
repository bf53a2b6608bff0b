import { execFile } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { journalPath } from '../../src/core/journal/paths.ts';
import { JOURNAL_VERSION } from '../../src/protocol/events.ts';
import { assistant, jsonl, startSession } from '../core/journal/claude-transcripts/transcript.ts';
import { byTurn, call, delegate, gate, type Script, systemText, together } from '../stand-in/server.ts';
import { expect, test } from '../support/editor.ts';
import { agentFile, makeProject, REPOSITORY } from '../support/project.ts';

const AGENTS = {
  '.claude/agents/lead.md': agentFile('lead', { tools: 'Agent' }),
  '.claude/agents/scout.md': agentFile('scout', { tools: 'Glob' }),
  '.claude/agents/thrifty.md': agentFile('thrifty', { tools: 'Glob', deputy: { maxBudgetUsd: 0.0001 } }),
};

test('runs are shown, stopped, resumed, given more budget, renamed and deleted', async ({ launch, standIn }) => {
  const [listed, held] = [gate(), gate()];
  const tasks = ['Find the cart', 'Find the prices', 'Find the tests'].map((task) => delegate('scout', task));
  const script: Script = (request) =>
    systemText(request).includes('You are lead.')
      ? listed.opened.then(() => byTurn(together(...tasks), 'All found.')(request))
      : { text: 'Found it.', until: held.opened };
  const editor = await launch({ project: makeProject(AGENTS), api: await standIn(script) });
  const start = async (agent: string, task: string): Promise<void> => {
    await editor.start('deputy.runAgent', agent);
    await editor.answer('What should it do?', task);
  };
  await editor.command('deputy.runs.focus');
  await expect(editor.page.getByText('Conversations and their subagents appear here')).toBeVisible();
  await editor.screenshot('runs-empty');

  await start('lead', 'Survey the shop');
  // A row that is listed before it has subagents must open when they start.
  await expect(editor.row('Survey the shop')).toBeVisible();
  listed.open();
  const statusBar = editor.page.locator('.statusbar');
  await expect(statusBar).toContainText(/3 running · \$0\.\d+/);
  const prices = editor.row('Find the prices');
  await editor.contextMenu(prices, 'Stop Run');
  await expect(prices).toContainText('Stopped');
  await expect(statusBar).toContainText('2 running');
  await start('thrifty', 'Count the books');
  const thrifty = editor.row('Count the books');
  await expect(thrifty).toContainText('Paused');
  for (const theme of ['dark', 'light'] as const) {
    await editor.theme(theme);
    await prices.hover();
    await editor.screenshot(`runs-${theme}`);
  }

  held.open();
  await expect(statusBar).not.toContainText('running');
  await editor.contextMenu(prices, 'Resume Run');
  await expect(prices).toHaveAttribute('aria-label', /Completed/);
  await editor.contextMenu(thrifty, 'Extend Budget');
  await editor.answer('US dollars to add', '$2');
  await expect(thrifty).toHaveAttribute('aria-label', /Completed/);

  await editor.contextMenu(thrifty, 'Rename Conversation');
  await editor.answer('New title', '책 세기');
  await editor.contextMenu(editor.row('책 세기'), 'Delete Conversation');
  await editor.press(editor.dialog, 'Delete');
  await expect(editor.row('책 세기')).toHaveCount(0);
});

test('a window with no key follows Claude Code and the command line, among 1,000 conversations', async ({
  launch,
  standIn,
}) => {
  const project = makeProject(AGENTS);
  for (let at = 1; at <= 1000; at++) {
    const id = String(at).padStart(10, 'x');
    const identity = { id, kind: 'chat', agent: 'main', model: '', modelSource: 'default', background: false };
    const started = { type: 'started', version: JOURNAL_VERSION, at, title: `Old ${at}`, ...identity };
    project.write(journalPath(project.workspace, id), jsonl(started, { type: 'outcome', at, status: 'completed' }));
  }
  const transcript = startSession(project);
  const editor = await launch({ project });
  await editor.command('deputy.runs.focus');
  await expect(editor.row('Explain the prices')).toContainText('Claude Code');
  await expect(editor.row('Old 1000')).toBeVisible();

  const scout = editor.row('Find the tax rules');
  await scout.click();
  const foreign = await editor.webview('text=Where is tax added?');
  appendFileSync(transcript, jsonl(assistant('m2', { type: 'text', text: 'Tax is added in cart.js.' }, 'end_turn')));
  await expect(foreign.getByText('Tax is added in cart.js.').first()).toBeVisible();
  await expect(scout).toHaveAttribute('aria-label', /Completed/);
  await editor.screenshot('runs-claude-code');

  const held = gate();
  const api = await standIn(byTurn(call('Glob', { pattern: '*' }), { text: 'Seen from afar.', until: held.opened }));
  const args = [join(REPOSITORY, 'dist/cli.js'), 'run', 'From a terminal', '--agent', 'scout'];
  const ended = promisify(execFile)(process.execPath, args, { cwd: project.dir, env: { ...project.env, ...api.env } });
  const row = editor.row('From a terminal');
  await expect(row).toHaveAttribute('aria-label', /Running/);
  await row.click();
  const other = await editor.webview('text=Glob');
  held.open();
  await ended;
  await expect(other.getByText('Seen from afar.').first()).toBeVisible();
  await expect(row).toHaveAttribute('aria-label', /Completed/);

  await row.click();
  await editor.command('list.focusLast');
  await editor.row('902 older').click();
  await expect(editor.row('Old 902')).toBeVisible();
});
