import * as vscode from 'vscode';
import type { TitledPrompt } from '../../protocol/views.ts';
import { showWithSteps } from '../setup/next-step.ts';
import type { Live } from './live.ts';

/** Notifies the user of a prompt that no view shows: once, however many gather behind it. */
export function watchPrompts(live: Live, isOnScreen: (prompt: TitledPrompt) => boolean): void {
  let announced: string | undefined;
  const announce = (prompts: readonly TitledPrompt[]): void => {
    const unseen = prompts.find((prompt) => !isOnScreen(prompt));
    if (!unseen || prompts.some((prompt) => prompt.id === announced)) return;
    announced = unseen.id;
    const { chain, conversation } = unseen;
    showWithSteps(
      'info',
      vscode.l10n.t('{0} is waiting for your answer in "{1}".', chain.at(-1) ?? 'Deputy', conversation.title),
      [{ title: vscode.l10n.t('Show Request'), command: 'deputy.openChat', arguments: [conversation.id] }],
    );
  };
  live.onPrompts(announce);
  announce(live.prompts);
}
