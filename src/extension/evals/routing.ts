// Which agent a request goes to, and a description that sends more of the right ones to an agent.
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { readConfig } from '../../core/config/index.ts';
import * as evals from '../../core/evals/index.ts';
import { UserError } from '../../core/system/errors.ts';
import { formatShare } from '../../protocol/stats.ts';
import { entryOf, type Target } from '../agents/target.ts';
import { plainLabel } from '../runs/labels.ts';
import type { Services } from '../services.ts';
import { answered } from '../setup/answered.ts';
import { editorDocuments, uriOf } from '../setup/documents.ts';
import { GuidedError, showWithSteps } from '../setup/next-step.ts';
import { requireTrust } from '../setup/trust.ts';
import type { Explorer } from './explorer.ts';
import { DESCRIPTION_SCHEME } from './names.ts';
import { offerToRun } from './save.ts';
import { budgetText, confirmIfLarge, planOf, reportNow, suiteEnd, transcriptStep } from './suite.ts';

let lastRequest = '';

export async function tryRouting(services: Services, explorer: Explorer): Promise<void> {
  requireTrust();
  const workspace = await services.workspace();
  const request = answered(
    await vscode.window.showInputBox({
      title: vscode.l10n.t('Which Agent Would Be Chosen?'),
      prompt: vscode.l10n.t('Type a request. The main model gets it once, and nothing runs.'),
      value: lastRequest,
      ignoreFocusOut: true,
    }),
  );
  lastRequest = request;
  await explorer.savedCases();
  const plan = await planOf(services, [evals.routingQuestion(readConfig(workspace), request)]);
  const report = await runWithProgress(services, plan, vscode.l10n.t('Asking the main model…'));
  const { error, runId = report.runId, delegatedTo = [] } = report.main.cases[0]?.runs[0] ?? {};
  if (error) throw new GuidedError(error, transcriptStep(runId));

  const save = async (shouldTrigger: boolean, given?: string): Promise<void> => {
    const { name } = await entryOf(workspace, given);
    const file = evals.saveRoutingCase(workspace, request, name, shouldTrigger);
    explorer.refresh();
    offerToRun(services, explorer, vscode.l10n.t('Saved as a routing test of {0}.', name), file);
  };
  const asTest = { description: vscode.l10n.t('Save as a test') };
  const items = [
    ...delegatedTo.flatMap((agent) => [
      {
        ...asTest,
        label: `$(check) ${vscode.l10n.t('{0} should get this', plainLabel(agent))}`,
        act: () => save(true, agent),
      },
      {
        ...asTest,
        label: `$(close) ${vscode.l10n.t('{0} should not get this', plainLabel(agent))}`,
        act: () => save(false, agent),
      },
    ]),
    { ...asTest, label: `$(check) ${vscode.l10n.t('Choose an agent that should get this…')}`, act: () => save(true) },
    { ...asTest, label: `$(close) ${vscode.l10n.t('Choose an agent that should not…')}`, act: () => save(false) },
    { label: `$(redo) ${vscode.l10n.t('Try another request')}`, act: () => tryRouting(services, explorer) },
    {
      label: `$(comment-discussion) ${vscode.l10n.t('Open Transcript')}`,
      act: () => vscode.commands.executeCommand('deputy.openTranscript', runId),
    },
  ];
  const title =
    delegatedTo.length > 0
      ? vscode.l10n.t('The main model would choose {0}', delegatedTo.join(', '))
      : vscode.l10n.t('The main model would choose no agent');
  await answered(await vscode.window.showQuickPick(items, { title, placeHolder: request, ignoreFocusOut: true })).act();
}

export async function improveDescription(services: Services, explorer: Explorer, target?: Target): Promise<void> {
  requireTrust();
  const workspace = await services.workspace();
  const { name, file = '' } = await entryOf(workspace, target);
  const entries = (await explorer.savedCases()).filter(({ agent }) => agent === name);
  const config = readConfig(workspace);
  const whole = await planOf(services, evals.routingCases(evals.soundCases(config, entries)));
  let plan: evals.Plan;
  try {
    plan = evals.improvementPlan(config, whole, name);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new GuidedError(error.message, { title: vscode.l10n.t('Try a Request'), command: 'deputy.tryRouting' });
  }
  await confirmIfLarge(plan);
  const { runId, main, baseline, comparisons, errors } = await runWithProgress(
    services,
    plan,
    `${vscode.l10n.t('Improving the description…')} ${budgetText(plan)}`,
  );

  const proposed = vscode.Uri.from({ scheme: DESCRIPTION_SCHEME, path: `/${basename(file)}`, query: runId });
  await vscode.commands.executeCommand(
    'vscode.diff',
    uriOf(file),
    proposed,
    vscode.l10n.t('{0} (proposed description)', basename(file)),
  );
  const scores = vscode.l10n.t(
    'On cases that it did not see, the new description scores {0} and yours {1}.',
    formatShare(main.score),
    formatShare(baseline?.score ?? null),
  );
  const isNoise = main.score !== baseline?.score && comparisons[0]?.differences.score?.withinNoise;
  const remarks = [
    isNoise && vscode.l10n.t('That difference is within the noise.'),
    errors > 0 && vscode.l10n.t('Attempts that had an error, and so score 0: {0}.', errors),
  ];
  showWithSteps('info', [scores, ...remarks].filter(Boolean).join(' '), [
    { title: vscode.l10n.t('Apply'), command: 'deputy.applyDescription', arguments: [proposed] },
    transcriptStep(runId),
  ]);
}

export async function proposedText(services: Services, { query: runId }: vscode.Uri): Promise<string> {
  return reportNow(await services.engine(), runId).proposal?.text ?? '';
}

/** Changes only the description, so that edits made since the proposal stay. */
export async function applyDescription(services: Services, { query: runId }: vscode.Uri): Promise<void> {
  const { proposal } = reportNow(await services.engine(), runId);
  if (!proposal) return;
  const document = await vscode.workspace.openTextDocument(uriOf(proposal.file));
  await vscode.window.showTextDocument(document);
  if (
    !(await editorDocuments.replace(proposal.file, evals.withDescription(document.getText(), proposal.description)))
  ) {
    throw new UserError(vscode.l10n.t('The file changed meanwhile. Apply the description again.'));
  }
}

/** Throws unless the suite ran to its end. */
async function runWithProgress(services: Services, plan: evals.Plan, title: string): Promise<evals.Report> {
  const engine = await services.engine();
  const { id } = await evals.startSuite(engine, plan);
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  const report = await vscode.window.withProgress(options, (_progress, token) => suiteEnd(services, id, token));
  const { status, reason = '' } = engine.tree(id);
  if (status === 'completed') return report;
  throw status === 'cancelled' ? new vscode.CancellationError() : new GuidedError(reason, transcriptStep(id));
}
