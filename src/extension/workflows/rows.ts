import { basename, dirname } from 'node:path';
import * as vscode from 'vscode';
import { readConfig } from '../../core/config/index.ts';
import { shownPath } from '../../core/system/paths.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import type { WorkflowEntry } from '../../core/workflows/index.ts';
import { discoverWorkflows, workflowFolders } from '../../core/workflows/index.ts';
import { headline } from '../../protocol/format.ts';
import { sourceLabel } from '../agents/labels.ts';
import { watchedPatterns as agentPatterns, nearest } from '../agents/watched.ts';

/** A group, or a workflow. A workflow's row is also the `Target` of the commands in its menu. */
export interface Row extends vscode.TreeItem {
  readonly children?: Row[];
  readonly name?: string;
}

/** The groups, strongest first. For someone with no workflow yet it is empty, which brings up the view's welcome. */
export function workflowRows(workspace: Workspace, readyWanted: boolean): Row[] {
  const entries = discoverWorkflows(readConfig(workspace));
  if (!readyWanted && entries.every(({ source }) => source === 'built-in')) return [];
  return [...new Set(entries.map(({ source }) => source))].map((source) => ({
    id: source,
    label: sourceLabel(source),
    collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
    children: entries.filter((entry) => entry.source === source).map((entry) => rowOf(workspace, entry)),
  }));
}

function rowOf({ root }: Workspace, { name, description, source, file, workflow, faults }: WorkflowEntry): Row {
  // The row has no room for the file and line, which the tooltip gives.
  const reason = headline(faults[0]?.replace(/^.*?: /, '').replaceAll('`', '') ?? '', 200);
  const steps = workflow && vscode.l10n.t('Steps: {0}', workflow.steps.map(({ id }) => id).join(', '));
  const details = workflow ? [headline(description, 400), steps, file && shownPath(root, file)] : faults.slice(0, 5);
  return {
    name,
    label: name,
    description: workflow ? headline(description, 200) : vscode.l10n.t('Broken. {0}', reason),
    tooltip: [name, ...details].filter(Boolean).join('\n\n'),
    iconPath: workflow
      ? new vscode.ThemeIcon('type-hierarchy')
      : new vscode.ThemeIcon('error', new vscode.ThemeColor('problemsErrorIcon.foreground')),
    contextValue: `${workflow ? 'runnable' : 'broken'} ${source}`,
    command: { title: vscode.l10n.t('Open'), command: 'deputy.openWorkflow', arguments: [name] },
  };
}

/** Agents are watched too, since a workflow is broken while an agent that it names is. */
export function watchedPatterns(workspace: Workspace): vscode.RelativePattern[] {
  const folders = workflowFolders(readConfig(workspace)).map(({ folder }) => folder);
  // A folder that is moved away as a whole is seen only from above.
  const holders = folders.flatMap((folder) => [folder, dirname(folder)]);
  return [
    ...agentPatterns(workspace),
    ...folders.map((folder) => nearest(folder, '*')),
    ...holders.map((folder) => nearest(dirname(folder), basename(folder))),
  ];
}
