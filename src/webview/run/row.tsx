import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import { headline } from '../../protocol/format.ts';
import { Facts, Icon, Link } from '../base/controls.tsx';
import { tell } from '../base/host.ts';
import { Markdown } from '../markdown/markdown.tsx';
import { Card } from './card.tsx';
import { Disclosure } from './disclosure.tsx';
import { Message } from './message.tsx';
import { NoteLine } from './note.tsx';
import { Outcome } from './outcome.tsx';
import type { RequestRow, Row } from './rows.ts';
import { run, runsById } from './store.ts';
import { Tool } from './tool.tsx';
import { cutOffNote, noteOf, requestFacts } from './wording.ts';

export function RowView({ row, detailed }: { row: Row; detailed: boolean }): JSX.Element {
  switch (row.kind) {
    case 'message':
      return <Message id={row.key} event={row.event} />;
    case 'text':
      return (
        <>
          <Markdown text={row.text} streaming={row.streaming} />
          {row.cutOff && <NoteLine id={row.key} note={cutOffNote()} />}
        </>
      );
    case 'thinking':
      return <Thinking id={row.key} text={row.text} streaming={row.streaming} />;
    case 'tool':
      return (
        <>
          {(detailed || !row.childId) && <Tool row={row} />}
          {row.childId && <ChildCard id={row.childId} />}
        </>
      );
    case 'child':
      return <ChildCard id={row.childId} />;
    case 'request':
      return <Request row={row} />;
    case 'note':
      return <NoteLine id={row.key} note={noteOf(row.event)} />;
    case 'outcome':
      return <Outcome id={row.key} event={row.event} />;
  }
}

function ChildCard({ id }: { id: string }): JSX.Element | undefined {
  const child = runsById.value.get(id);
  return child && <Card run={child} />;
}

function Thinking({ id, text, streaming }: { id: string; text: string; streaming?: boolean }): JSX.Element {
  const summary = (
    <>
      <Icon name="thinking" />
      <span>{l10n.t('Thinking')}</span> <span class="clipped">{headline(text.replaceAll('**', ''), 160)}</span>
    </>
  );
  return (
    <Disclosure id={id} summary={summary}>
      {() => <Markdown text={text} streaming={streaming} />}
    </Disclosure>
  );
}

function Request({ row }: { row: RequestRow }): JSX.Element {
  const { id: runId = '', foreign } = run.peek() ?? {};
  const name = l10n.t('Request {0}', row.number);
  const link = (
    <Link
      title={l10n.t('Open the exact request')}
      onClick={() => tell({ type: 'openRequest', runId, index: row.index })}
    >
      {name}
    </Link>
  );
  return <Facts items={[foreign ? name : link, ...requestFacts(row)]} />;
}
