import { sep } from 'node:path';
import { findNodeAtLocation, parseTree } from 'jsonc-parser';
import { type Definition, parseAgentFile } from '../config/agents/definition.ts';
import { originOf } from '../config/agents/discover.ts';
import { namedSubagents } from '../config/agents/load.ts';
import { readHooks } from '../config/agents/read/extensions.ts';
import { invalidJson, jsonEntries } from '../config/agents/read/json-entries.ts';
import type { Config } from '../config/config.ts';
import { type Problem, problem } from '../config/problem.ts';
import { readLayer } from '../config/settings/layer.ts';
import { unsupportedSettings } from '../config/unsupported.ts';
import { parseJsonFile } from '../system/json.ts';
import { agentsFolderOf, checkContexts } from './checks/context.ts';
import { checkDesign } from './checks/design.ts';
import { checkHooks } from './checks/hooks.ts';
import { checkUnusedEntries } from './checks/keys.ts';
import { checkNames } from './checks/names.ts';
import { checkWritingChildren } from './checks/reach.ts';

/** The problems of an agent file's text, which need not be saved, in the order of their positions. */
export function checkAgentText(config: Config, file: string, text: string): Problem[] {
  const context = checkContexts(config)(file);
  return checkDefinition(parseAgentFile(text, context.origin), context.config);
}

/** The problems of a settings file's `namedSubagents`, hooks and permission rules. */
export function checkSettingsText(config: Config, file: string, text: string): Problem[] {
  const json = parseJsonFile(file, text.replace(/^\uFEFF/, ' '));
  if (json.problem) return [invalidJson(text, json.problem)];
  const source = file.startsWith(config.workspace.claudeHome + sep) ? 'user' : 'project';
  const problems = namedSubagents(json, source).flatMap((definition) => checkDefinition(definition, config));
  const root = parseTree(json.text, [], { allowTrailingComma: true });
  for (const entry of jsonEntries(text, root).filter(({ key }) => key === 'hooks')) {
    const hooks = readHooks(entry, file, problems);
    problems.push(...checkHooks(text, entry, hooks, config));
  }
  const { faults } = readLayer({ ...json, scope: source, base: config.workspace.root });
  for (const fault of [...faults, ...unsupportedSettings(json)]) {
    const { path, message } = fault;
    if (path[0] === 'hooks' || !root) continue;
    const { offset, length } =
      findNodeAtLocation(root, [...path]) ?? findNodeAtLocation(root, path.slice(0, -1)) ?? root;
    const [severity, code] = faults.includes(fault)
      ? (['error', 'invalid-setting'] as const)
      : (['info', 'claude-code-only'] as const);
    problems.push(problem(severity, code, { start: offset, end: offset + length }, message));
  }
  return problems.sort((a, b) => a.start - b.start);
}

export function checkDefinition(definition: Definition, config: Config): Problem[] {
  const { text, problems, used, hooks, ignored } = definition;
  if (ignored) return problems;
  const hooksEntry = used.get('hooks');
  return [
    ...problems,
    ...checkEncoding(text),
    ...checkUnusedEntries(definition),
    ...checkNames(definition, config),
    ...(hooksEntry ? checkHooks(text, hooksEntry, hooks, config) : []),
    ...checkNamesakes(definition, config),
    ...checkDesign(definition),
    ...checkWritingChildren(definition, config),
  ].sort((a, b) => a.start - b.start);
}

function checkEncoding(text: string): Problem[] {
  const start = text.indexOf('\uFFFD');
  if (start < 0 || text.includes('\0')) return [];
  const message = 'A character was lost here, as happens when a file is not saved as UTF-8.';
  return [problem('warning', 'lost-character', { start, end: start + 1 }, message)];
}

function checkNamesakes({ name, nameSpan, file = '', source }: Definition, config: Config): Problem[] {
  const namesakes = config.agentsByName().get(name) ?? [];
  const [holder] = namesakes;
  const home = agentsFolderOf(file);
  const twin = namesakes.find((other) => other.file !== file && home && agentsFolderOf(other.file ?? '') === home);
  if (twin) {
    const winner = holder?.file === file ? 'This one' : 'Only one of them';
    const message = `${originOf(config.workspace, twin)} has the same name. ${winner} is used.`;
    return [problem('warning', 'duplicate-name', nameSpan, message)];
  }
  if (!holder || holder.file === file || !namesakes.some((other) => other.file === file && other.source === source))
    return [];
  return [
    problem(
      'info',
      'shadowed',
      nameSpan,
      `${originOf(config.workspace, holder)} has the same name and is used instead.`,
    ),
  ];
}
