import * as vscode from 'vscode';

/** The answer of a picker or an input box. When the user backs out, the command ends with no message. */
export function answered<Answer>(answer: Answer | undefined): Answer {
  if (answer === undefined) throw new vscode.CancellationError();
  return answer;
}
