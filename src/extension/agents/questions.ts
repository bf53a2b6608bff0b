// Pickers and input boxes for one step of several. VS Code's simple ones cannot have a Back button.

import * as vscode from 'vscode';

/** Thrown when the user asks for the step before. */
export class GoBack extends Error {}

export interface Step {
  readonly title: string;
  readonly canGoBack?: boolean;
}

export async function choose<Item extends vscode.QuickPickItem>(
  step: Step,
  placeholder: string,
  items: readonly Item[],
  canSelectMany = false,
): Promise<readonly Item[]> {
  const picker = vscode.window.createQuickPick<Item>();
  const picked = items.filter((item) => item.picked);
  Object.assign(picker, { placeholder, items, canSelectMany, matchOnDescription: true });
  if (canSelectMany) picker.selectedItems = picked;
  else if (picked.length > 0) picker.activeItems = picked;
  return ask(picker, step, () => (canSelectMany || picker.selectedItems.length > 0 ? picker.selectedItems : undefined));
}

export function enter(
  step: Step,
  options: Partial<Pick<vscode.InputBox, 'prompt' | 'placeholder' | 'value'>>,
  validate: (text: string) => string | vscode.InputBoxValidationMessage | undefined,
): Promise<string> {
  const box = Object.assign(vscode.window.createInputBox(), options);
  const isValid = (): boolean => {
    box.validationMessage = validate(box.value.trim());
    return typeof box.validationMessage !== 'string';
  };
  box.onDidChangeValue(isValid);
  if (box.value) isValid();
  return ask(box, step, () => (isValid() ? box.value.trim() : undefined));
}

/** `answer` gives undefined while there is none to accept. Escape ends the command with no message. */
function ask<Answer>(
  input: vscode.QuickPick<vscode.QuickPickItem> | vscode.InputBox,
  { title, canGoBack }: Step,
  answer: () => Answer | undefined,
): Promise<Answer> {
  Object.assign(input, { title, ignoreFocusOut: true, buttons: canGoBack ? [vscode.QuickInputButtons.Back] : [] });
  return new Promise<Answer>((resolve, reject) => {
    input.onDidAccept(() => {
      const given = answer();
      if (given !== undefined) resolve(given);
    });
    input.onDidTriggerButton(() => reject(new GoBack()));
    input.onDidHide(() => reject(new vscode.CancellationError()));
    input.show();
  }).finally(() => input.dispose());
}
