import { useComputed } from '@preact/signals';
import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Todo } from '../../protocol/events.ts';
import { subjectOf } from '../../protocol/format.ts';
import { isLive } from '../../protocol/summary.ts';
import { textOf, toBlocks } from '../../protocol/wire.ts';
import { Icon } from '../base/controls.tsx';
import { Code } from '../markdown/code.tsx';
import { Diff } from '../markdown/diff.tsx';
import { diffLines } from '../markdown/diff-lines.ts';
import { FileLink, Markdown } from '../markdown/markdown.tsx';
import { Disclosure, Verbatim } from './disclosure.tsx';
import { Attachments } from './message.tsx';
import { NoteLine } from './note.tsx';
import { resultIn, type ToolRow } from './rows.ts';
import { parts, run, shortPath } from './store.ts';
import { json, noteOf } from './wording.ts';

const ICONS: Record<string, string> = {
  Read: 'file',
  Write: 'new-file',
  Edit: 'edit',
  NotebookEdit: 'notebook',
  Glob: 'search',
  Grep: 'search',
  Bash: 'terminal',
  WebFetch: 'globe',
  WebSearch: 'globe',
  TodoWrite: 'checklist',
  TaskCreate: 'checklist',
  TaskUpdate: 'checklist',
  ExitPlanMode: 'checklist',
  LSP: 'symbol-method',
  Skill: 'lightbulb',
  AskUserQuestion: 'question',
  Agent: 'robot',
  SendMessage: 'comment',
  TaskStop: 'debug-stop',
  ReportFindings: 'report',
};
const OUTPUT_LINES_SHOWN = 6;

export function Tool({ row }: { row: ToolRow }): JSX.Element {
  const { call, result, verdicts } = row;
  const details = result?.details;
  const pending = !result && run.value !== undefined && isLive(run.value.status);
  const icon = result?.isError
    ? 'error'
    : pending
      ? 'loading'
      : result
        ? (ICONS[call.name] ?? 'tools')
        : 'circle-slash';
  const summary = (
    <>
      <Icon name={icon} class={result?.isError ? 'status-failed' : ''} />
      <span class="tool-name clipped">{call.name}</span> <span class="clipped">{shortPath(subjectOf(call.input))}</span>
      {result?.isError && <span class="unseen">{l10n.t('Failed')}</span>}
      {details?.kind === 'change' && <LineCounts patch={details.patch} />}
    </>
  );
  // A list grows by one TaskCreate for each item, and would be shown as often.
  const startsOpen = details?.kind === 'change' || (details?.kind === 'todos' && call.name !== 'TaskCreate');
  const notes = verdicts.map((verdict, place) => ({ id: `${row.key}.${place}`, note: noteOf(verdict) }));
  return (
    <>
      <Disclosure id={row.key} summary={summary} startsOpen={startsOpen}>
        {() => (
          <>
            <Work row={row} />
            {notes.map((props) => !props.note.warning && <NoteLine {...props} />)}
          </>
        )}
      </Disclosure>
      <div class="beneath">
        {notes.map((props) => props.note.warning && <NoteLine {...props} />)}
        {pending && <RunningOutput callId={call.id} />}
      </div>
    </>
  );
}

function Work({ row: { call, result } }: { row: ToolRow }): JSX.Element {
  const details = result?.details;
  if (details?.kind === 'todos') return <Todos todos={details.todos} />;
  const link = details && 'path' in details && <FileLink path={details.path}>{shortPath(details.path)}</FileLink>;
  if (details?.kind === 'change') {
    return (
      <>
        <Diff patch={details.patch} />
        {link}
      </>
    );
  }
  const { command, plan }: { command?: unknown; plan?: unknown } = Object(call.input);
  const text = result && (result.delivers ? resultIn(textOf(result.content)) : textOf(result.content));
  return (
    <>
      {call.name === 'ExitPlanMode' && typeof plan === 'string' ? (
        <Markdown text={plan} />
      ) : typeof command === 'string' ? (
        <Code text={command} language="bash" />
      ) : (
        <Code text={json(call.input)} language="json" />
      )}
      {text && <Verbatim text={text} />}
      {result && <Attachments id={call.id} blocks={toBlocks(result.content).filter(({ type }) => type === 'image')} />}
      {link}
    </>
  );
}

function RunningOutput({ callId }: { callId: string }): JSX.Element | null {
  const output = useComputed(() => parts.value.find((part) => part.type === 'output' && part.callId === callId)?.text);
  return output.value ? (
    <Verbatim text={output.value.trimEnd().split('\n').slice(-OUTPUT_LINES_SHOWN).join('\n')} />
  ) : null;
}

function LineCounts({ patch }: { patch: string }): JSX.Element {
  const lines = useMemo(() => diffLines(patch), [patch]);
  const count = (wanted: string): number => lines.filter(({ kind }) => kind === wanted).length;
  return (
    <span class="line-counts">
      +{count('added')} −{count('removed')}
    </span>
  );
}

function Todos({ todos }: { todos: readonly Todo[] }): JSX.Element {
  const looks = {
    pending: ['circle-large-outline', l10n.t('To do')],
    in_progress: ['arrow-circle-right', l10n.t('In progress')],
    completed: ['pass', l10n.t('Completed')],
  } as const;
  return (
    <ul class="todos">
      {todos.map(({ content, status }) => (
        <li class={`note ${status}`}>
          <Icon name={looks[status][0]} class={`status-${status}`} />
          <span class="unseen">{looks[status][1]}</span>
          <span>{content}</span>
        </li>
      ))}
    </ul>
  );
}
