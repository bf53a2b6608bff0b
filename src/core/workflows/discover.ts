import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, extname, join } from 'node:path';
import type { FileKind } from '../definitions/check-files.ts';
import { type Problem, positionAt } from '../definitions/problem.ts';
import { didYouMean, nearest } from '../definitions/spelling.ts';
import { ifPresent, messageOf, UserError } from '../errors.ts';
import { projectFolders } from '../settings/files.ts';
import { shownPath, type Workspace } from '../workspace.ts';
import type { Workflow } from './format.ts';
import { checkWorkflowText, parseWorkflow } from './parse.ts';
import bestOf from './ready/best-of-n.yaml';
import fanOut from './ready/fan-out.yaml';
import feature from './ready/feature.yaml';
import pipeline from './ready/pipeline.yaml';
import qualityGate from './ready/quality-gate.yaml';
import verify from './ready/verify.yaml';

const READY = [feature, verify, fanOut, pipeline, bestOf, qualityGate];
export const IN_PROJECT = join('.deputy', 'workflows');

export interface WorkflowEntry {
  readonly name: string;
  readonly description: string;
  readonly source: 'project' | 'user' | 'built-in';
  readonly file?: string;
  readonly text: string;
  /** Present when it can run. */
  readonly workflow?: Workflow;
  /** Why it cannot, each with its file and line. */
  readonly faults: readonly string[];
}

/** Where workflow files are read from, whether or not the folders exist, the strongest first. */
export function workflowFolders(
  workspace: Workspace,
): { readonly source: 'project' | 'user'; readonly folder: string }[] {
  const users = join(workspace.deputyHome, 'workflows');
  const projects = projectFolders(workspace)
    .map((folder) => join(folder, IN_PROJECT))
    .filter((folder) => folder !== users);
  return [...projects.map((folder) => ({ source: 'project' as const, folder })), { source: 'user', folder: users }];
}

/** One entry for each name. A broken file holds its name too, so that no other workflow runs in its place. */
export function discoverWorkflows(workspace: Workspace): WorkflowEntry[] {
  const files = workflowFolders(workspace).flatMap(({ source, folder }) => entriesIn(workspace, source, folder));
  const entries = [...files, ...READY.map((text) => entryOf(workspace, 'built-in', text))];
  const strongest = new Map(entries.toReversed().map((entry) => [entry.name, entry]));
  return entries.filter((entry) => strongest.get(entry.name) === entry);
}

function entriesIn(workspace: Workspace, source: WorkflowEntry['source'], folder: string): WorkflowEntry[] {
  const entries = (ifPresent(() => readdirSync(folder)) ?? [])
    .filter(isYaml)
    .sort()
    .map((name) => entryOfFile(workspace, source, join(folder, name)));
  // A copy of a file keeps its `name`, and nothing says which of the two is meant.
  return entries.map((entry) => {
    const namesakes = entries.filter(({ name }) => name === entry.name).map(({ file = '' }) => basename(file));
    if (namesakes.length === 1) return entry;
    const fault = `${shownPath(workspace.root, folder)}: ${namesakes.join(' and ')} are both named ${entry.name}. Change the \`name\` of one.`;
    return { ...entry, workflow: undefined, faults: [fault] };
  });
}

export function findWorkflow(workspace: Workspace, name: string): WorkflowEntry & { readonly workflow: Workflow } {
  const entries = discoverWorkflows(workspace);
  const entry = entries.find((each) => each.name === name) ?? entries.find(({ file }) => file && stem(file) === name);
  if (entry?.workflow) return { ...entry, workflow: entry.workflow };
  if (entry) throw new UserError(`The workflow ${name} cannot run:\n${entry.faults.join('\n')}`);
  const names = entries.map((each) => each.name);
  throw new UserError(
    `There is no workflow named "${name}".${didYouMean(nearest(name, names))} The workflows are ${names.join(', ')}.`,
  );
}

function entryOfFile(workspace: Workspace, source: WorkflowEntry['source'], file: string): WorkflowEntry {
  try {
    return entryOf(workspace, source, readFileSync(file, 'utf8'), file);
  } catch (error) {
    return { name: stem(file), description: '', source, file, text: '', faults: [messageOf(error)] };
  }
}

function entryOf(workspace: Workspace, source: WorkflowEntry['source'], text: string, file?: string): WorkflowEntry {
  const { workflow, problems } = parseWorkflow(workspace, text);
  const name = workflow?.name ?? /^name:\s*["']?([\p{L}\p{N}_-]+)/mu.exec(text)?.[1] ?? stem(file ?? '');
  const place = file === undefined ? name : shownPath(workspace.root, file);
  return {
    name,
    source,
    file,
    text,
    description: workflow?.description ?? '',
    workflow: problems.length === 0 ? workflow : undefined,
    faults: problems.map(({ start, message }) => `${place}:${positionAt(text, start).line}: ${message}`),
  };
}

function isYaml(file: string): boolean {
  // Editors and macOS leave hidden files beside the real ones.
  return /^[^.].*\.ya?ml$/i.test(basename(file));
}

function stem(file: string): string {
  return basename(file, extname(file));
}

export const WORKFLOW_FILES: FileKind = {
  places: [IN_PROJECT],
  // Most YAML files, those of CI services among them, are something else.
  accepts: (file) =>
    isYaml(file) && basename(dirname(file)) === 'workflows' && basename(dirname(dirname(file))) === '.deputy',
  belongs: () => true,
  checker: (workspace) => (file) => {
    const text = readFileSync(file, 'utf8');
    const recheck = (other: string): readonly Problem[] => checkWorkflowText(workspace, other);
    return { file, text, problems: recheck(text), recheck };
  },
};
