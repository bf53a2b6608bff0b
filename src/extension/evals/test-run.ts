// One run in the Test Explorer: it starts a suite, and shows each case's result as that comes in.
import { stripVTControlCharacters } from 'node:util';
import * as vscode from 'vscode';
import {
  attemptResultIn,
  type CaseEntry,
  type CaseReport,
  type Report,
  reportText,
  type SuiteOptions,
  startSuite,
  suiteTitle,
  verdictText,
} from '../../core/evals/index.ts';
import { isLive } from '../../protocol/summary.ts';
import type { Services } from '../services.ts';
import { uriOf } from '../setup/documents.ts';
import { setUpModelStep, showWithSteps, withoutLinks } from '../setup/next-step.ts';
import { ATTEMPT_CONTEXT } from './names.ts';
import { showReport } from './report-page.ts';
import { budgetText, confirmIfLarge, planOf, reportNow, suiteEnd, transcriptStep } from './suite.ts';

interface Test {
  readonly entry: CaseEntry;
  readonly item: vscode.TestItem;
}

/** A faulty case is shown as an error, and the others run. */
export async function runTests(
  services: Services,
  controller: vscode.TestController,
  request: vscode.TestRunRequest,
  tests: readonly Test[],
  options: SuiteOptions,
): Promise<void> {
  const cases = tests.flatMap(({ entry }) => entry.testCase ?? []);
  const items = tests.flatMap(({ entry, item }) => (entry.testCase ? item : []));
  const plan = cases.length > 0 ? await planOf(services, cases, options) : undefined;
  if (plan) await confirmIfLarge(plan);
  const started = plan && (await startSuite(await services.engine(), plan));

  const run = controller.createTestRun(request, plan && suiteTitle(plan));
  for (const { entry, item } of tests.filter((test) => !test.entry.testCase)) {
    run.errored(
      item,
      entry.faults.map(({ message, file, line }) => located(new vscode.TestMessage(message), file, line)),
    );
  }
  if (!plan || !started) return run.end();
  print(
    run,
    started.resumed
      ? vscode.l10n.t('This goes on with the run that stopped, and keeps what that has paid for.')
      : budgetText(plan),
  );
  await follow(services, run, items, started.id);
  void offerNextStep(services, started.id, () =>
    follow(services, controller.createTestRun(request), items, started.id),
  ).catch(services.showError);
}

/** `items` are in the order of the suite's cases. */
async function follow(
  services: Services,
  run: vscode.TestRun,
  items: readonly vscode.TestItem[],
  runId: string,
): Promise<void> {
  const engine = await services.engine();
  const open = new Set(items);
  const show = (report: Report): void => {
    for (const [index, item] of items.entries()) {
      const result = report.main.cases[index];
      if (result && result.status !== 'pending' && open.delete(item)) showCase(run, item, result);
    }
  };
  for (const item of items) run.started(item);
  const unsubscribe = engine.subscribe((update) => {
    if (update.type !== 'event' || update.summary.id !== runId || !attemptResultIn(update)) return;
    const report = reportNow(engine, runId);
    // With several models, which of them decides is known only at the end.
    if (report.variants.filter(({ isBaseline }) => !isBaseline).length === 1) show(report);
  });
  try {
    const report = await suiteEnd(services, runId, run.token);
    show(report);
    for (const item of open) run.skipped(item);
    print(run, `\n${reportText(report)}\n\n${verdictText(report)}`);
    if (report.isComplete && report.variants.length > 1) await showReport(runId);
  } finally {
    unsubscribe();
    run.end();
  }
}

async function offerNextStep(services: Services, runId: string, followAgain: () => Promise<void>): Promise<void> {
  const engine = await services.engine();
  const { status, cause, reason = '' } = engine.tree(runId);
  if (status === 'completed' || status === 'cancelled') return;
  if (cause !== 'budget')
    return showWithSteps('error', reason, [cause === 'setup' ? setUpModelStep() : transcriptStep(runId)]);
  if (!(await vscode.window.showWarningMessage(withoutLinks(reason), vscode.l10n.t('Extend Budget')))) return;
  await vscode.commands.executeCommand('deputy.extendBudget', runId);
  if (!isLive(engine.tree(runId).status)) return;
  await followAgain();
  return offerNextStep(services, runId, followAgain);
}

function showCase(run: vscode.TestRun, item: vscode.TestItem, { status, runs, file }: CaseReport): void {
  const duration = runs.reduce((sum, { durationMs }) => sum + durationMs, 0) / runs.length;
  if (status === 'passed') return run.passed(item, duration);
  // Attempts that failed in the same way are shown once.
  const messages = new Map<string, { readonly text: string; readonly message: vscode.TestMessage; count: number }>();
  const add = (key: string, text: string, message: vscode.TestMessage, runId: string | undefined): void => {
    const known = messages.get(key) ?? { text, message, count: 0 };
    known.message.contextValue ??= runId && ATTEMPT_CONTEXT + runId;
    known.count++;
    messages.set(key, known);
  };
  for (const { runId, error, note, graders } of runs) {
    for (const { name, expected, got, file, line } of graders.filter(({ passed }) => !passed)) {
      const text = vscode.l10n.t('{0} failed', name);
      add(`${file}:${line} ${got}`, text, located(vscode.TestMessage.diff(text, expected, got), file, line), runId);
    }
    for (const text of [error, note]) if (text) add(text, text, located(new vscode.TestMessage(text), file, 1), runId);
  }
  const shown = [...messages.values()].map(({ text, message, count }) =>
    Object.assign(message, {
      message: runs.length > 1 ? vscode.l10n.t('{0} ({1} of {2} attempts)', text, count, runs.length) : text,
    }),
  );
  return run[status === 'error' ? 'errored' : 'failed'](item, shown, duration);
}

function located(message: vscode.TestMessage, file: string, line: number): vscode.TestMessage {
  return Object.assign(message, { location: new vscode.Location(uriOf(file), new vscode.Position(line - 1, 0)) });
}

/** The output is a terminal. */
function print(run: vscode.TestRun, text: string): void {
  run.appendOutput(`${stripVTControlCharacters(text)}\n`.replaceAll('\n', '\r\n'));
}
