import * as vscode from 'vscode';
import type { Draft } from '../../core/authoring/index.ts';
import { draftingLaunch, modelDraft } from '../../core/authoring/index.ts';
import type { Services } from '../services.ts';
import { GuidedError } from '../setup/next-step.ts';
import { requireTrust } from '../setup/trust.ts';
import { enter, type Step } from './questions.ts';

const MAX_TURNS = 8;

/** The description is kept until a draft succeeds, so that a missing key does not make the user type it again. */
let job = '';

/** The draft is an ordinary run, with a budget, a transcript and a cost. */
export async function draftByModel(services: Services, step: Step): Promise<Draft> {
  requireTrust();
  const prompt = vscode.l10n.t('What should the agent do, and when?');
  const placeholder = vscode.l10n.t('Check new API endpoints against our OpenAPI file before a release');
  job = await enter(step, { prompt, placeholder, value: job }, (text) =>
    text ? undefined : vscode.l10n.t('Describe the job.'),
  );
  const engine = await services.engine();
  const runId = await engine.send({ type: 'launch', ...draftingLaunch(job), maxTurns: MAX_TURNS });
  const run = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title: vscode.l10n.t('Drafting the agent…'), cancellable: true },
    (_progress, token) => {
      token.onCancellationRequested(() =>
        engine.send({ type: 'stop', runId }).catch((error) => services.showError(error)),
      );
      return engine.settled(runId);
    },
  );
  if (run.status === 'cancelled') throw new vscode.CancellationError();
  const { data: draft } = modelDraft.safeParse(run.output);
  if (!draft) {
    const transcript = {
      title: vscode.l10n.t('Open Transcript'),
      command: 'deputy.openTranscript',
      arguments: [runId],
    };
    throw new GuidedError(vscode.l10n.t('The model gave no draft. {0}', run.reason ?? ''), transcript);
  }
  job = '';
  return draft;
}
