// The two fields that bring programs along: hooks and MCP servers.

import { isRecord } from '../../../system/values.ts';
import type { Hook } from '../../hooks/hook.ts';
import { parseHooks } from '../../hooks/parse.ts';
import { guess, type Problem, problem } from '../../problem.ts';
import type { McpServerUse } from '../agent.ts';
import type { Entry } from './entry.ts';

export function readHooks(entry: Entry, file: string | undefined, problems: Problem[]): Hook[] {
  const parsed = parseHooks(entry.read().value, file);
  for (const { path, code, message, event, losesGuard } of parsed.problems) {
    const isEvent = path.length === 1 && typeof path[0] === 'string';
    const span = (isEvent && eventSpan(entry, String(path[0]))) || entry.locate(path, isEvent ? 'key' : undefined);
    const fix = code === 'unknown-hook-event' ? guess(span, event) : undefined;
    const severity = losesGuard ? 'error' : code === 'unfired-hook-event' ? 'info' : 'warning';
    problems.push(problem(severity, code, span, message, fix));
  }
  return parsed.hooks;
}

/** Finds an event's key without parsing the entry a second time. */
function eventSpan({ source, valueSpan }: Entry, event: string): ReturnType<Entry['locate']> | undefined {
  const index = source.indexOf(`${event}:`);
  if (index < 0 || index !== source.lastIndexOf(`${event}:`)) return undefined;
  return { start: valueSpan.start + index, end: valueSpan.start + index + event.length };
}

export function readServers(entry: Entry, problems: Problem[]): McpServerUse[] {
  const { value } = entry.read();
  const items: unknown[] = Array.isArray(value) ? value : [value ?? ''];
  return items.flatMap((item, index): McpServerUse[] => {
    if (typeof item === 'string') return namesIn(item).map((name) => ({ name }));
    if (isRecord(item)) return Object.entries(item).map(([name, inline]) => ({ name, inline: inline ?? undefined }));
    const message = 'A server is the name of a configured one, or `name: config`.';
    problems.push(problem('warning', 'invalid-server', entry.locate([index]), message));
    return [];
  });
}

/** The names in a list or in a text with commas. */
export function namesIn(value: string | readonly string[]): string[] {
  const names = [value].flat().flatMap((text) => text.split(/[,\n]/));
  return [...new Set(names.map((name) => name.trim()))].filter(Boolean);
}
