import { sep } from 'node:path';
import { findNodeAtLocation, parseTree } from 'jsonc-parser';
import { parseJsonFile } from '../settings/files.ts';
import { readLayer } from '../settings/layer.ts';
import type { Workspace } from '../workspace.ts';
import { checkDesign } from './checks/design.ts';
import { checkHooks } from './checks/hooks.ts';
import { checkUnusedEntries } from './checks/keys.ts';
import { checkNames } from './checks/names.ts';
import { type Surroundings, surroundingsOf } from './checks/surroundings.ts';
import { agentsFolderOf, locator } from './checks/whereabouts.ts';
import { type Definition, parseAgentFile } from './definition.ts';
import { placeOf } from './discover.ts';
import { namedSubagents } from './load.ts';
import { type Problem, problem } from './problem.ts';
import { readHooks } from './read/extensions.ts';
import { invalidJson, jsonEntries } from './read/json-entries.ts';

/** The problems of an agent file's text, which need not be saved, in the order of their positions. */
export function checkAgentText(workspace: Workspace, file: string, text: string): Problem[] {
  const { origin, around } = locator(workspace)(file);
  return checkDefinition(parseAgentFile(text, origin), around);
}

/** The problems of a settings file's `namedSubagents`, hooks and permission rules. */
export function checkSettingsText(workspace: Workspace, file: string, text: string): Problem[] {
  const json = parseJsonFile(file, text.replace(/^\uFEFF/, ' '));
  if (json.problem) return [invalidJson(text, json.problem)];
  const around = surroundingsOf(workspace);
  const source = file.startsWith(workspace.claudeHome + sep) ? 'user' : 'project';
  const problems = namedSubagents(json, source).flatMap((definition) => checkDefinition(definition, around));
  const root = parseTree(json.text, [], { allowTrailingComma: true });
  for (const entry of jsonEntries(text, root).filter(({ key }) => key === 'hooks')) {
    const hooks = readHooks(entry, file, problems);
    problems.push(...checkHooks(text, entry, hooks, around));
  }
  for (const { path, message } of readLayer({ ...json, scope: source, base: workspace.root }).faults) {
    if (path[0] === 'hooks' || !root) continue;
    const { offset, length } =
      findNodeAtLocation(root, [...path]) ?? findNodeAtLocation(root, path.slice(0, -1)) ?? root;
    problems.push(problem('error', 'invalid-setting', { start: offset, end: offset + length }, message));
  }
  return problems.sort((a, b) => a.start - b.start);
}

export function checkDefinition(definition: Definition, around: Surroundings): Problem[] {
  const { text, problems, used, hooks, ignored } = definition;
  if (ignored) return problems;
  const hooksEntry = used.get('hooks');
  return [
    ...problems,
    ...checkEncoding(text),
    ...checkUnusedEntries(definition),
    ...checkNames(definition, around),
    ...(hooksEntry ? checkHooks(text, hooksEntry, hooks, around) : []),
    ...checkNamesakes(definition, around),
    ...checkDesign(definition),
  ].sort((a, b) => a.start - b.start);
}

function checkEncoding(text: string): Problem[] {
  const start = text.indexOf('\uFFFD');
  if (start < 0 || text.includes('\0')) return [];
  const message = 'A character was lost here, as happens when a file is not saved as UTF-8.';
  return [problem('warning', 'lost-character', { start, end: start + 1 }, message)];
}

function checkNamesakes({ name, nameSpan, file = '', source }: Definition, around: Surroundings): Problem[] {
  const namesakes = around.namesakes(name);
  const [holder] = namesakes;
  const home = agentsFolderOf(file);
  const twin = namesakes.find((other) => other.file !== file && home && agentsFolderOf(other.file ?? '') === home);
  if (twin) {
    const winner = holder?.file === file ? 'This one' : 'Only one of them';
    const message = `${placeOf(around.workspace, twin)} has the same name. ${winner} is used.`;
    return [problem('warning', 'duplicate-name', nameSpan, message)];
  }
  if (!holder || holder.file === file || !namesakes.some((other) => other.file === file && other.source === source))
    return [];
  return [
    problem(
      'info',
      'shadowed',
      nameSpan,
      `${placeOf(around.workspace, holder)} has the same name and is used instead.`,
    ),
  ];
}
