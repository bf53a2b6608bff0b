// One parsed settings file. An unreadable permission is dropped, and an unreadable restriction is a fault.

import { distance } from 'fastest-levenshtein';
import { findNodeAtLocation, type Node, parseTree } from 'jsonc-parser';
import { PERMISSION_MODES, type PermissionMode } from '../../../protocol/choices.ts';
import { UserError } from '../../system/errors.ts';
import { isComment, type JsonFile } from '../../system/json.ts';
import { isRecord, recordOf } from '../../system/values.ts';
import { CREDENTIALS } from '../../system/workspace.ts';
import type { Hook } from '../hooks/hook.ts';
import { type HookProblem, parseHooks } from '../hooks/parse.ts';
import { ofPlugin } from '../plugins.ts';
import { parseRule, splitRules } from '../rules.ts';
import type { SettingsFile } from '../sources.ts';

type Path = readonly (string | number)[];

export interface Layer {
  readonly file: SettingsFile;
  readonly allow: readonly string[];
  readonly ask: readonly string[];
  readonly deny: readonly string[];
  readonly defaultMode: PermissionMode | undefined;
  readonly additionalDirectories: readonly string[];
  readonly disableBypass: boolean;
  readonly hooks: readonly Hook[];
  readonly hookProblems: readonly HookProblem[];
  readonly disableAllHooks: boolean | undefined;
  readonly env: Readonly<Record<string, string>>;
  readonly baseRef: string | undefined;
  readonly symlinkDirectories: readonly string[];
  /** Limits that cannot be read. Nothing runs while there is one. */
  readonly faults: readonly { readonly path: Path; readonly message: string }[];
}

export function readLayer(file: SettingsFile): Layer {
  const { data } = file;
  const [permissions, worktree] = [recordOf(data.permissions), recordOf(data.worktree)];
  const { hooks, problems } = parseHooks(data.hooks, file.path);
  const lostGuards = problems.filter((problem) => problem.losesGuard);
  const env = Object.entries(recordOf(data.env)).flatMap(([name, value]) =>
    typeof value === 'object' || CREDENTIALS.test(name) ? [] : [[name, String(value as string)] as const],
  );
  return {
    file,
    allow: rulesOf(permissions.allow),
    ask: rulesOf(permissions.ask),
    deny: rulesOf(permissions.deny),
    defaultMode: modeOf(permissions.defaultMode),
    additionalDirectories: textsOf(permissions.additionalDirectories),
    disableBypass: ['disable', true].some((value) => value === permissions.disableBypassPermissionsMode),
    hooks: hooks.map((hook) => ofPlugin(hook, file.plugin)),
    hookProblems: problems,
    disableAllHooks: typeof data.disableAllHooks === 'boolean' ? data.disableAllHooks : undefined,
    env: Object.fromEntries(env),
    baseRef: textsOf(worktree.baseRef)[0],
    symlinkDirectories: textsOf(worktree.symlinkDirectories),
    faults: [
      ...permissionFaults(data),
      ...repeatedKeys(parseTree(file.text), []),
      ...lostGuards.map(({ path, message }) => ({ path: ['hooks', ...path], message })),
    ],
  };
}

function permissionFaults(data: JsonFile['data']): Layer['faults'] {
  if (data.permissions != null && !isRecord(data.permissions)) {
    return [{ path: ['permissions'], message: '`permissions` should be an object with allow, ask and deny lists.' }];
  }
  const permissions = recordOf(data.permissions);
  const unreadable = ['deny', 'ask'].flatMap((list) =>
    [permissions[list] ?? []].flat().flatMap((rule: unknown, index) => {
      if (typeof rule === 'string' && rulesOf(rule).every((text) => parseRule(text))) return [];
      const message = `${JSON.stringify(rule)} is not a rule. Write it as Tool or Tool(pattern).`;
      return [{ path: ['permissions', list, index], message }];
    }),
  );
  const mode = permissions.defaultMode;
  const unknownMode = {
    path: ['permissions', 'defaultMode'],
    message: `${JSON.stringify(mode)} is not a permission mode. Use one of ${PERMISSION_MODES.join(', ')}.`,
  };
  return [
    ...misspelt(data, 'permissions', []),
    ...misspelt(permissions, 'deny', ['permissions']),
    ...misspelt(permissions, 'ask', ['permissions']),
    ...unreadable,
    ...(mode == null || modeOf(mode) ? [] : [unknownMode]),
  ];
}

/** JSON keeps only the last of two equal keys, as when a second block of rules is pasted in. */
function repeatedKeys(node: Node | undefined, path: Path): Layer['faults'] {
  const properties = node?.type === 'object' ? (node.children ?? []) : [];
  const keys = properties.map(({ children }) => String(children?.[0]?.value));
  return keys.flatMap((key, index) => {
    if (!/^(permissions|deny|ask|hooks|PreToolUse)$/.test(key)) return [];
    if (keys.indexOf(key) === index) return repeatedKeys(properties[index]?.children?.[1], [...path, key]);
    return [{ path: [...path, key], message: `"${key}" is given twice. Merge the two.` }];
  });
}

function misspelt(record: JsonFile['data'], meant: string, path: Path): Layer['faults'] {
  return Object.keys(record)
    .filter((key) => key !== meant && /^\w/.test(key) && distance(key.toLowerCase(), meant) <= 1)
    .map((key) => ({ path: [...path, key], message: `"${key}" is not a setting. Did you mean "${meant}"?` }));
}

/** Throws when the file does not parse, or at the first of some faults, naming the line. */
export function assertReadable(file: JsonFile & Pick<SettingsFile, 'plugin'>, faults: Layer['faults'] = []): void {
  const [fault] = faults;
  const problem = file.problem
    ? { line: file.problem.line, message: `Not valid JSON (${file.problem.message}).` }
    : fault && { line: lineOf(file.text, fault.path), message: fault.message };
  if (!problem) return;
  const orOff = file.plugin ? ` or ${file.plugin.id} is switched off in enabledPlugins` : '';
  const why = `Nothing runs until that is fixed${orOff}, since what the file forbids would be lost.`;
  throw new UserError(`${file.path}, line ${problem.line}: ${problem.message} ${why}`);
}

function lineOf(text: string, path: Path): number {
  const tree = parseTree(text);
  const node = tree && findNodeAtLocation(tree, [...path]);
  if (!node && path.length > 0) return lineOf(text, path.slice(0, -1));
  return text.slice(0, node?.offset ?? 0).split('\n').length;
}

function modeOf(value: unknown): PermissionMode | undefined {
  const name = textsOf(value)[0]?.trim().toLowerCase();
  return name === 'manual' ? 'default' : PERMISSION_MODES.find((mode) => mode.toLowerCase() === name);
}

/** An entry is one rule, whose pattern may hold stray parentheses, or several. */
function rulesOf(value: unknown): string[] {
  return textsOf(value).flatMap((text) => {
    if (isComment(text)) return [];
    const several = splitRules(text);
    const isList =
      several.every((rule) => parseRule(rule)) && several.slice(1).every((rule) => /^([A-Z]|mcp__)/.test(rule));
    return isList ? several : [text];
  });
}

function textsOf(value: unknown): string[] {
  return [value].flat().filter((item) => typeof item === 'string');
}
