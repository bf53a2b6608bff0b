// Checks of hooks that parse, yet will not do what they seem to.

import { type Entry, type Path, spanOfWord } from '../../config/agents/read/entry.ts';
import { builtInSpelling, misspeltTool } from '../../config/agents/tool-names.ts';
import type { Config } from '../../config/config.ts';
import { hookEvent } from '../../config/hooks/events.ts';
import type { Hook } from '../../config/hooks/hook.ts';
import { type Fix, guess, type Problem, problem, safeFix } from '../../config/problem.ts';
import { didYouMean } from '../../system/spelling.ts';
import { lineEndOf } from '../../system/text.ts';
import { isRecord } from '../../system/values.ts';
import { problemAt } from './names.ts';
import { checkScripts } from './references.ts';

export function checkHooks(text: string, entry: Entry, hooks: readonly Hook[], config: Config): Problem[] {
  const problems = hooks.flatMap((hook) => {
    const from = spanOfWord(entry, hook.event).start;
    return [
      ...checkScripts(hook, config).map((reference) => problemAt(reference, spanOfWord(entry, reference.word, from))),
      ...checkMatcher(entry, hook, from),
      ...checkExitStatus(entry, hook, from),
    ];
  });
  const distinct = new Map(problems.map((each) => [`${each.start} ${each.message}`, each]));
  return [...distinct.values(), ...(hooks.some(({ flat }) => flat) ? checkFlatEntries(text, entry) : [])];
}

function checkMatcher(entry: Entry, { event, matcher = '' }: Hook, from: number): Problem[] {
  if (hookEvent(event)?.matches !== 'tool_name' || !/^[\w|, ]+$/.test(matcher)) return [];
  return matcher.split(/[|, ]+/).flatMap((name) => {
    const meant = builtInSpelling(name) ?? misspeltTool(name);
    if (meant === undefined || meant === name) return [];
    const span = spanOfWord(entry, name, from);
    const effect = builtInSpelling(name) ? 'never fires in Claude Code' : 'never fires';
    const message = `No tool is named "${name}", so this ${effect}.${didYouMean(meant)}`;
    return problem('warning', 'hook-matcher', span, message, guess(span, meant));
  });
}

function checkExitStatus(entry: Entry, { event, action, blockOnFailure }: Hook, from: number): Problem[] {
  if (event !== 'PreToolUse' || action.type !== 'command' || blockOnFailure) return [];
  if (!/\bexit 1\b/.test(action.command) || /\bexit 2\b/.test(action.command)) return [];
  const span = spanOfWord(entry, 'exit 1', from);
  const message = 'Exit status 1 lets the call through. Only 2 refuses it.';
  return [problemAt({ severity: 'warning', code: 'hook-exit-status', word: 'exit 1', message, meant: 'exit 2' }, span)];
}

function checkFlatEntries(text: string, entry: Entry): Problem[] {
  const { value } = entry.read();
  return Object.entries(isRecord(value) ? value : {}).flatMap(([event, items]) =>
    [items].flat().flatMap((item, index) => {
      if (!isRecord(item) || 'hooks' in item || !hookEvent(event)?.fired) return [];
      const path = Array.isArray(items) ? [event, index] : [event];
      if (event === 'Stop' || event === 'SubagentStop') {
        const message = 'On SubagentStop, Deputy runs a flat entry as a quality gate. Claude Code rejects it.';
        return problem('info', 'deputy-only', entry.locate(path), message);
      }
      const message = 'Claude Code rejects a hook that is not nested in a `hooks` list. Deputy runs it.';
      return problem('warning', 'flat-hook', entry.locate(path), message, nesting(text, entry, path, item));
    }),
  );
}

/** Indents the handler's lines under a new `hooks` key, where each of its keys has one line of its own. */
function nesting(text: string, entry: Entry, path: Path, item: Record<string, unknown>): Fix | undefined {
  const keys = Object.keys(item).filter((key, index) => index > 0 || key !== 'matcher');
  const starts = keys.map((key) => entry.locate([...path, key], 'key').start);
  const leads = starts.map((start) => text.slice(text.lastIndexOf('\n', start) + 1, start));
  const [lead] = leads;
  if (lead === undefined || keys.includes('matcher') || leads.some((each) => !/^[ -]+$/.test(each))) return undefined;
  const continued = new RegExp(`^.*\\r?\\n\\s*?^ {${lead.length + 1}}`, 'm');
  const isOneLine = (start: number): boolean => continued.exec(text.slice(start, entry.span.end))?.index !== 0;
  if (text[starts[0] ?? 0] === '"' || !starts.every(isOneLine)) return undefined;
  const next = `${lineEndOf(text)}${' '.repeat(lead.length)}`;
  const opening = `hooks:${next}  - ${'type' in item ? '' : `type: command${next}    `}`;
  const edits = starts.map((start, index) => ({ start, end: start, text: index === 0 ? opening : '    ' }));
  return safeFix('Nest it in a hooks list', ...edits);
}
