import * as l10n from '@vscode/l10n';
import type { StepProgress } from '../../protocol/progress.ts';
import type { RunSummary } from '../../protocol/summary.ts';
import { statusLabel } from '../run/wording.ts';

/** The status of a workflow or a step, where `partial` is about items and not about turns. */
export function progressLabel(status: StepProgress['status'] | RunSummary['status']): string {
  if (status === 'pending') return l10n.t('Not started');
  if (status === 'skipped') return l10n.t('Skipped');
  return status === 'partial' ? l10n.t('Some items failed') : statusLabel(status);
}

/** A run's title without the id of its step, with which it begins. */
export function shortTitle({ title }: RunSummary): string {
  return title.replace(/^[^:,]*[:,]? ?/, '');
}
