import * as vscode from 'vscode';
import { UserError } from '../../core/system/errors.ts';

/** An error whose next steps are buttons. */
export class GuidedError extends UserError {
  readonly steps: readonly vscode.Command[];

  constructor(message: string, ...steps: vscode.Command[]) {
    super(message);
    this.steps = steps;
  }
}

export function setUpModelStep(): vscode.Command {
  return { title: vscode.l10n.t('Set Up Model'), command: 'deputy.setUpModel' };
}

export function showLogStep(): vscode.Command {
  return { title: vscode.l10n.t('Show Log'), command: 'deputy.showLog' };
}

/** A notification turns `[label](command:…)` into a link that runs the command. This keeps such text as text. */
export function withoutLinks(text: string): string {
  return text.replaceAll('](', ']\u200b(');
}

/** Shows a notification, and runs the step that the user picks. */
export function showWithSteps(
  level: 'info' | 'warning' | 'error',
  message: string,
  steps: readonly vscode.Command[],
): void {
  const { showInformationMessage: info, showWarningMessage: warning, showErrorMessage: error } = vscode.window;
  void { info, warning, error }
    [level](withoutLinks(message), ...steps)
    .then((step) => step && vscode.commands.executeCommand(step.command, ...(step.arguments ?? [])));
}
