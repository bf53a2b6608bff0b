import * as vscode from 'vscode';

/** What a command on a run is given: an id, a run, the URI of a tab that shows its changes, or from the palette nothing. */
export type RunArgument = string | { readonly id: string } | vscode.Uri | undefined;

export function runIdOf(argument: RunArgument): string | undefined {
  if (argument instanceof vscode.Uri) return argument.path;
  return typeof argument === 'string' ? argument : argument?.id;
}
