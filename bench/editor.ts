// The packaged extension in a real VS Code.
import { rmSync } from 'node:fs';
import type { IntervalHistogram } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Browser, chromium, expect } from '@playwright/test';
import { messageBox, openChat } from '../test/editor/pages.ts';
import { call, type Script, type StandIn, startStandIn } from '../test/stand-in/server.ts';
import installExtensions from '../test/support/editor/install.ts';
import { BROWSER, type EditorOptions, launchEditor, VIEWPORT } from '../test/support/editor/launch.ts';
import type { Editor } from '../test/support/editor/workbench.ts';
import { activationMs, timedExtensions } from './activation.ts';
import { storeConversations, storeRun } from './history.ts';
import { figure, type Growth, growthTable, inTurn, isChosen, median, table } from './report.ts';
import {
  agentFiles,
  bookshop,
  caseFiles,
  changedWorkshop,
  commandFiles,
  fanOut,
  faultFinder,
  workshop,
} from './work.ts';

const OFTEN = { timeout: 120_000, intervals: [5] };
const opened: { close(): Promise<void> }[] = [];
let browser: Browser;

async function open(options: EditorOptions, script: Script = () => 'Done.'): Promise<{ editor: Editor; api: StandIn }> {
  const api = await startStandIn(script);
  const editor = await launchEditor(await browser.newPage({ viewport: VIEWPORT }), { ...options, api });
  opened.push(editor, api);
  return { editor, api };
}

async function closeWindows(): Promise<void> {
  for (const each of opened.splice(0)) await each.close();
}

/** A new extension host, in which nothing of Deputy's has been used, once VS Code's own start-up has died down. */
async function afresh(editor: Editor): Promise<void> {
  await editor.command('workbench.action.closeAllEditors');
  await editor.command('workbench.view.explorer');
  await editor.reload();
  await sleep(3000);
}

/** Times a command in a fresh window, until `isShown` says that its result is on the screen. */
const firstUse =
  (editor: Editor, [id, ...args]: [string, ...unknown[]], isShown: () => Promise<boolean>) =>
  async () => {
    await afresh(editor);
    const start = performance.now();
    await editor.start(id, ...args);
    await expect.poll(isShown, OFTEN).toBe(true);
    return performance.now() - start;
  };

async function activation(): Promise<string[][]> {
  const measurements: (() => Promise<number>)[] = [];
  for (const kind of ['lazy', 'eager'] as const) {
    const { editor } = await open({ project: bookshop(), extensions: await timedExtensions(kind) });
    measurements.push(() => afresh(editor).then(() => activationMs(editor)));
  }
  const [lazy = Number.NaN, eager = Number.NaN] = (await inTurn(measurements)).map(median);
  return [
    ['Activation', figure(lazy, 'ms')],
    ['Activation of the same code as one eager bundle', `${figure(eager, 'ms')} (${(eager / lazy).toFixed(1)}×)`],
  ];
}

async function rightClick(): Promise<string[][]> {
  const { editor, api } = await open({ project: bookshop() }, () => call('ReportFindings', { findings: [] }));
  const review = async (): Promise<number> => {
    const earlier = api.exchanges.length;
    const lines = await editor.open('src/cart.js');
    // A review of unchanged code sends no request.
    await editor.command('type', { text: ' ' });
    await editor.command('workbench.action.files.save');
    await lines.click({ button: 'right', position: { x: 40, y: 10 } });
    await editor.page.getByRole('menuitem', { name: 'Review with code-reviewer' }).hover();
    await editor.page.mouse.down();
    await sleep(500);
    const start = performance.now();
    await editor.page.mouse.up();
    await expect.poll(() => api.exchanges[earlier]?.endedAt, OFTEN).toBeDefined();
    await sleep(1000);
    return (api.exchanges[earlier]?.receivedAt ?? Number.NaN) - start;
  };
  const [first = [], later = []] = await inTurn([() => afresh(editor).then(review), review]);
  return [
    ["Right-click to the request: a window's first review", figure(median(first), 'ms')],
    ['Right-click to the request: later reviews', figure(median(later), 'ms')],
  ];
}

async function streaming(): Promise<string[][]> {
  const project = workshop();
  const talkative = { text: 'Each of these modules exports forty small functions. '.repeat(8), wordDelayMs: 20 };
  const settings = { 'deputy.limits.concurrency': 32, 'deputy.limits.budgetUsd': 1000 };
  const { editor, api } = await open({ project, settings }, fanOut(project, 32, talkative));
  const [delays = []] = await inTurn([
    async () => {
      const expected = api.requests.length + 2 + 32 * 5;
      await editor.command('deputy.newChat');
      const chat = await editor.webview('textarea');
      await chat.locator('textarea').fill('Read everything.');
      await chat.locator('textarea').press('Enter');
      const start = chat.getByRole('button', { name: 'Start', exact: true });
      await start.waitFor();
      await editor.host(({ require, state }) => {
        state.delay = require('node:perf_hooks').monitorEventLoopDelay({ resolution: 1 });
        (state.delay as IntervalHistogram).enable();
      });
      await start.click();
      await expect.poll(() => api.requests.length, { ...OFTEN, intervals: [100] }).toBe(expected);
      return editor.host(({ state }) => {
        const delay = state.delay as IntervalHistogram;
        delay.disable();
        return [delay.percentile(50) / 1e6, delay.percentile(99) / 1e6, delay.max / 1e6];
      });
    },
  ]);
  return ['median', '99th percentile', 'longest'].map((label, index) => [
    `Event-loop delay while 32 agents stream: ${label}`,
    figure(median(delays.map((delay) => delay[index] ?? Number.NaN)), 'ms'),
  ]);
}

/** Types a letter that spoils a tool's name, and takes it back. */
function keystrokeMs(editor: Editor): Promise<number> {
  return editor.host(async ({ vscode }) => {
    const view = vscode.window.activeTextEditor;
    if (!view) throw new Error('No file is open.');
    const until = (flagged: boolean): Promise<void> =>
      new Promise((resolve) => {
        const listener = vscode.languages.onDidChangeDiagnostics(() => {
          if (
            vscode.languages.getDiagnostics(view.document.uri).some(({ message }) => message.includes('Readx')) !==
            flagged
          )
            return;
          listener.dispose();
          resolve();
        });
      });
    const position = view.document.positionAt(view.document.getText().indexOf('Read,') + 'Read'.length);
    view.selection = new vscode.Selection(position, position);
    const start = performance.now();
    await Promise.all([until(true), vscode.commands.executeCommand('type', { text: 'x' })]);
    const elapsed = performance.now() - start;
    await Promise.all([until(false), vscode.commands.executeCommand('deleteLeft')]);
    return elapsed;
  });
}

const GROWTHS: Growth[] = [
  {
    things: 'agents',
    usual: 100,
    async prepare(size) {
      const { editor } = await open({ project: workshop(agentFiles(size)) });
      return {
        'Opening the Agents view': firstUse(editor, ['deputy.agents.focus'], () => editor.row('agent-0').isVisible()),
        'Keystroke to diagnostics': async () => {
          await editor.open('.claude/agents/agent-0.md');
          await sleep(1000);
          return keystrokeMs(editor);
        },
      };
    },
  },
  {
    things: 'commands',
    usual: 100,
    async prepare(size) {
      const { editor } = await open({ project: workshop(commandFiles(size)) });
      return {
        'Typing `/` to its completions': async () => {
          await afresh(editor);
          const chat = await openChat(editor);
          await messageBox(chat).fill('');
          const start = performance.now();
          await messageBox(chat).fill('/tidy-7');
          await expect.poll(() => chat.getByRole('option').first().isVisible(), OFTEN).toBe(true);
          return performance.now() - start;
        },
      };
    },
  },
  {
    things: 'changed files, each with a finding',
    usual: 20,
    async prepare(size) {
      const project = changedWorkshop(size);
      const { editor } = await open({ project, settings: { 'deputy.limits.budgetUsd': 1000 } }, faultFinder);
      const changes = { resourceUri: { fsPath: project.path('src') } };
      const review = firstUse(editor, ['deputy.review', changes], () =>
        editor.notification(`${size} findings`).isVisible(),
      );
      return {
        'A review, to its comments': () => {
          rmSync(project.workspace.projectStore, { recursive: true, force: true });
          return review();
        },
      };
    },
  },
  {
    things: 'test cases',
    usual: 50,
    async prepare(size) {
      const { editor } = await open({ project: workshop(caseFiles(size)) });
      return {
        'Refresh Tests': async () => {
          await afresh(editor);
          await editor.command('workbench.view.testing.focus');
          await editor.page.locator('.test-explorer').getByText('reader').waitFor();
          const start = performance.now();
          await editor.command('testing.refreshTests');
          return performance.now() - start;
        },
      };
    },
  },
  {
    things: 'events',
    usual: 1000,
    async prepare(size) {
      const project = workshop();
      const id = await storeRun(project, size);
      const { editor } = await open({ project });
      const showsText = (): Promise<boolean> => editor.webview('text=Looking at').then(Boolean);
      return { 'Opening a transcript': firstUse(editor, ['deputy.openTranscript', id], showsText) };
    },
  },
  {
    things: 'conversations',
    usual: 100,
    async prepare(size) {
      const project = workshop();
      await storeConversations(project, size);
      const { editor } = await open({ project });
      const showsRun = (): Promise<boolean> => editor.row('Read everything').first().isVisible();
      return { 'Opening the Runs view': firstUse(editor, ['deputy.runs.focus'], showsRun) };
    },
  },
];

export async function measureEditor(): Promise<string> {
  const uninstall = await installExtensions();
  browser = await chromium.launch(BROWSER);
  try {
    const rows: string[][] = [];
    for (const measure of [activation, rightClick, streaming].filter(({ name }) => isChosen(name))) {
      console.error(measure.name);
      rows.push(...(await measure()));
      await closeWindows();
    }
    return `${table(['Work', 'Time'], rows)}\n\n${await growthTable(GROWTHS, closeWindows)}`;
  } finally {
    await closeWindows();
    await browser.close();
    uninstall();
  }
}
