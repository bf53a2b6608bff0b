import { readdirSync } from 'node:fs';
import { basename, dirname, extname, join } from 'node:path';
import type { FileKind } from '../authoring/check-files.ts';
import type { Config } from '../config/config.ts';
import { type Problem, positionAt } from '../config/problem.ts';
import { ifPresent, messageOf, UserError } from '../system/errors.ts';
import { readRegularFile } from '../system/files.ts';
import { shownPath } from '../system/paths.ts';
import { didYouMean, nearest } from '../system/spelling.ts';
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
export function workflowFolders(config: Config): { readonly source: 'project' | 'user'; readonly folder: string }[] {
  const users = join(config.workspace.deputyHome, 'workflows');
  const projects = config.projectFolders.map((folder) => join(folder, IN_PROJECT)).filter((folder) => folder !== users);
  return [...projects.map((folder) => ({ source: 'project' as const, folder })), { source: 'user', folder: users }];
}

/** One entry for each name. A broken file keeps its name, so that no other workflow runs in its place. */
export function discoverWorkflows(config: Config): WorkflowEntry[] {
  const files = workflowFolders(config).flatMap(({ source, folder }) => entriesIn(config, source, folder));
  const entries = [...files, ...READY.map((text) => entryOf(config, 'built-in', text))];
  const strongest = new Map(entries.toReversed().map((entry) => [entry.name, entry]));
  return entries.filter((entry) => strongest.get(entry.name) === entry);
}

function entriesIn(config: Config, source: WorkflowEntry['source'], folder: string): WorkflowEntry[] {
  const entries = (ifPresent(() => readdirSync(folder)) ?? [])
    .filter(isYaml)
    .sort()
    .map((name) => entryOfFile(config, source, join(folder, name)));
  // A copy of a file keeps its `name`, and nothing says which of the two is meant.
  return entries.map((entry) => {
    const namesakes = entries.filter(({ name }) => name === entry.name).map(({ file = '' }) => basename(file));
    if (namesakes.length === 1) return entry;
    const fault = `${shownPath(config.workspace.root, folder)}: ${namesakes.join(' and ')} are both named ${entry.name}. Change the \`name\` of one.`;
    return { ...entry, workflow: undefined, faults: [fault] };
  });
}

export function findWorkflow(config: Config, name: string): WorkflowEntry & { readonly workflow: Workflow } {
  const entries = discoverWorkflows(config);
  const entry = entries.find((each) => each.name === name) ?? entries.find(({ file }) => file && stem(file) === name);
  if (entry?.workflow) return { ...entry, workflow: entry.workflow };
  if (entry) throw new UserError(`The workflow ${name} cannot run:\n${entry.faults.join('\n')}`);
  const names = entries.map((each) => each.name);
  throw new UserError(
    `There is no workflow named "${name}".${didYouMean(nearest(name, names))} The workflows are ${names.join(', ')}.`,
  );
}

function entryOfFile(config: Config, source: WorkflowEntry['source'], file: string): WorkflowEntry {
  try {
    return entryOf(config, source, readRegularFile(file, 1).toString(), file);
  } catch (error) {
    return { name: stem(file), description: '', source, file, text: '', faults: [messageOf(error)] };
  }
}

function entryOf(config: Config, source: WorkflowEntry['source'], text: string, file?: string): WorkflowEntry {
  const { workflow, problems } = parseWorkflow(config, text);
  const name = workflow?.name ?? /^name:\s*["']?([\p{L}\p{N}_-]+)/mu.exec(text)?.[1] ?? stem(file ?? '');
  const place = file === undefined ? name : shownPath(config.workspace.root, file);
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
  locations: [IN_PROJECT],
  // Most YAML files, those of CI services among them, are something else.
  accepts: (file) =>
    isYaml(file) && basename(dirname(file)) === 'workflows' && basename(dirname(dirname(file))) === '.deputy',
  belongs: () => true,
  checker: (config) => (file) => {
    const text = readRegularFile(file, 1).toString();
    const recheck = (other: string): readonly Problem[] => checkWorkflowText(config, other);
    return { file, text, problems: recheck(text), recheck };
  },
};
