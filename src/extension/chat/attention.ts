import * as vscode from 'vscode';
import type { Prompt } from '../../protocol/prompts.ts';
import { showWithSteps } from '../setup/next-step.ts';
import type { Live } from './live.ts';

/** Notifies the user of a prompt that no view shows: once, however many gather behind it. */
export function watchPrompts(live: Live, isOnScreen: (prompt: Prompt) => boolean): void {
  let announced: string | undefined;
  const announce = (prompts: readonly Prompt[]): void => {
    const unseen = prompts.find((prompt) => !isOnScreen(prompt));
    if (!unseen || prompts.some((prompt) => prompt.id === announced)) return;
    announced = unseen.id;
    showWithSteps('info', vscode.l10n.t('{0} is waiting for your answer.', unseen.chain.at(-1) ?? 'Deputy'), [
      { title: vscode.l10n.t('Show Request'), command: 'deputy.openChat' },
    ]);
  };
  live.onPrompts(announce);
  announce(live.prompts);
}
