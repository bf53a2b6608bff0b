import { closest, distance } from 'fastest-levenshtein';
import { isComment } from '../../system/json.ts';
import { isRecord } from '../../system/values.ts';
import { parseRule } from '../rules.ts';
import { HOOK_EVENTS, hookEvent } from './events.ts';
import type { Hook, HookAction } from './hook.ts';
import { compileMatcher } from './hook.ts';

type Path = (string | number)[];

export interface HookProblem {
  /** From the value of `hooks` down. */
  readonly path: Path;
  readonly code: 'invalid-hook' | 'unknown-hook-event' | 'unfired-hook-event' | 'unsupported-hook' | 'hook-matcher';
  readonly message: string;
  /** The event that it concerns, or that a misspelt name seems to mean. */
  readonly event?: string;
  /** A hook that may guard tool calls was left out, so nothing should run with this file. */
  readonly losesGuard: boolean;
}

export interface ParsedHooks {
  readonly hooks: Hook[];
  readonly problems: HookProblem[];
}

interface ParseState extends ParsedHooks {
  readonly event: string;
  readonly file: string | undefined;
}

const DEFAULT_TIMEOUT_SECONDS = 600;
const MAX_TIMEOUT_SECONDS = 86_400;
const EVENT_NAMES = HOOK_EVENTS.map((event) => event.name);

/** Reads the `hooks` of a settings or agent file. What cannot be read is left out and reported. */
export function parseHooks(value: unknown, file?: string): ParsedHooks {
  const parsed: ParsedHooks = { hooks: [], problems: [] };
  if (isRecord(value)) {
    for (const [key, entries] of Object.entries(value)) if (!isComment(key)) readEvent(key, entries, parsed, file);
  } else if (value != null && !(Array.isArray(value) && value.length === 0)) {
    const message = '`hooks` should map event names, such as PreToolUse, to lists of hooks.';
    const losesGuard = /pre.?tool/i.test(JSON.stringify(value));
    parsed.problems.push({ path: [], code: 'invalid-hook', message, losesGuard });
  }
  return parsed;
}

function readEvent(key: string, entries: unknown, parsed: ParsedHooks, file: string | undefined): void {
  const event = hookEvent(key);
  if (!event) {
    const meant = meantEvent(key);
    const message = `"${key}" is not a hook event, so its hooks never run.${meant ? ` Did you mean ${meant}?` : ''}`;
    // Under a misspelt or repeated `hooks` key, the events lie one level too deep.
    const losesGuard =
      meant === 'PreToolUse' ||
      (distance(key.toLowerCase(), 'hooks') <= 1 && isRecord(entries) && 'PreToolUse' in entries);
    parsed.problems.push({ path: [key], code: 'unknown-hook-event', message, event: meant, losesGuard });
    return;
  }
  const reading = { ...parsed, event: key, file };
  if (!event.fired) warn(reading, [key], 'unfired-hook-event', `Deputy does not fire ${key}; only Claude Code does.`);
  else for (const [entry, path] of items(entries, [key])) readEntry(entry, path, reading);
}

function meantEvent(key: string): string | undefined {
  const plain = key.replace(/[^a-z]/gi, '').toLowerCase();
  if (/^(pre|before)tool/.test(plain)) return 'PreToolUse';
  const names = EVENT_NAMES.map((name) => name.toLowerCase());
  const near = closest(plain, names);
  return distance(plain, near) <= near.length / 4 ? EVENT_NAMES[names.indexOf(near)] : undefined;
}

/** The items of a list with their paths. A single item counts as a list of one. */
function items(value: unknown, path: Path): [unknown, Path][] {
  if (!Array.isArray(value)) return value == null ? [] : [[value, path]];
  return value.flatMap((item, index): [unknown, Path][] => (isHeading(item) ? [] : [[item, [...path, index]]]));
}

/** A comment in a list: a string, or an object such as `{"//": "Guards"}`. */
function isHeading(item: unknown): boolean {
  const texts = isRecord(item) ? Object.keys(item) : [item];
  return texts.length > 0 && texts.every(isComment);
}

function readEntry(entry: unknown, path: Path, reading: ParseState): void {
  if (!isRecord(entry)) return reject(reading, path, 'Write a hook as `{matcher, hooks: [{type, command}]}`.');
  const matcher = isTextList(entry.matcher) ? entry.matcher.join('|') : (entry.matcher ?? undefined);
  const at = [...path, 'matcher'];
  if (matcher !== undefined && (typeof matcher !== 'string' || !compileMatcher(matcher))) {
    return reject(reading, at, 'A matcher is names joined by `|`, or a valid regular expression.', 'hook-matcher');
  }
  if (matcher !== undefined && /^\w+\(.*[ :].*\)$/.test(matcher)) {
    const message = `A matcher tests only a name, so this one never matches. Put "${matcher}" in the hook's \`if\`.`;
    return reject(reading, at, message, 'hook-matcher');
  }
  const flat = entry.hooks == null;
  for (const [handler, place] of flat ? items(entry, path) : items(entry.hooks, [...path, 'hooks'])) {
    readHandler(handler, place, reading, { matcher, flat });
  }
}

function readHandler(handler: unknown, path: Path, reading: ParseState, entry: Pick<Hook, 'matcher' | 'flat'>): void {
  if (!isRecord(handler)) return reject(reading, path, 'Write a hook as `{type: command, command: ...}`.');
  const action = actionOf(handler);
  if (typeof action === 'string') return reject(reading, path, action);
  const condition = handler.if ?? undefined;
  if (condition !== undefined && (typeof condition !== 'string' || !parseRule(condition))) {
    return reject(reading, [...path, 'if'], '`if` takes one permission rule, such as `Bash(git push:*)`.');
  }
  if (action.type === 'unsupported') {
    const effect = reading.event === 'PreToolUse' ? 'the calls that it guards ask first' : 'it is skipped';
    warn(reading, [...path, 'type'], 'unsupported-hook', `Deputy cannot run "${action.name}" hooks, so ${effect}.`);
  }
  const timeout = Number(handler.timeout ?? DEFAULT_TIMEOUT_SECONDS);
  if (!(timeout > 0)) warn(reading, [...path, 'timeout'], 'invalid-hook', '`timeout` is a number of seconds above 0.');
  reading.hooks.push({
    ...entry,
    event: reading.event,
    action,
    timeoutSeconds: timeout > 0 ? Math.min(timeout, MAX_TIMEOUT_SECONDS) : DEFAULT_TIMEOUT_SECONDS,
    if: condition,
    async: handler.async === true,
    blockOnFailure: handler.onFailure === 'block',
    file: reading.file,
  });
}

/** Gives the action, or what is wrong with it. */
function actionOf(handler: Record<string, unknown>): HookAction | string {
  const { type = 'command', command, args, url, headers = {}, allowedEnvVars, prompt, model } = handler;
  switch (type) {
    case 'command':
      if (!isText(command)) return 'This hook needs a `command`.';
      return args === undefined || isTextList(args) ? { type, command, args } : '`args` is a list of strings.';
    case 'http':
      if (!isText(url) || !/^https?:/i.test(url) || !URL.canParse(url)) return 'This hook needs an http(s) `url`.';
      if (!isRecord(headers)) return '`headers` maps names to values.';
      return {
        type,
        url,
        headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)])),
        allowedEnvVars: isTextList(allowedEnvVars) ? allowedEnvVars : [],
      };
    case 'prompt':
    case 'agent':
      if (!isText(prompt)) return 'This hook needs a `prompt`.';
      return { type, prompt, model: isText(model) ? model : undefined };
    case 'mcp_tool':
      return { type: 'unsupported', name: type };
    default:
      return `${JSON.stringify(type)} is not a type of hook. Use command, http, prompt or agent.`;
  }
}

function reject(reading: ParseState, path: Path, message: string, code: HookProblem['code'] = 'invalid-hook'): void {
  reading.problems.push({ path, code, message, event: reading.event, losesGuard: reading.event === 'PreToolUse' });
}

function warn(reading: ParseState, path: Path, code: HookProblem['code'], message: string): void {
  reading.problems.push({ path, code, message, event: reading.event, losesGuard: false });
}

function isText(value: unknown): value is string {
  return typeof value === 'string' && value.trim() !== '';
}

function isTextList(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === 'string');
}
