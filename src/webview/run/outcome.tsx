import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import type { EventOf } from '../../protocol/events.ts';
import { type Finding, findingsText } from '../../protocol/findings.ts';
import { Code } from '../markdown/code.tsx';
import { Markdown } from '../markdown/markdown.tsx';
import { NoteLine } from './note.tsx';
import { StatusIcon } from './status.tsx';
import { json, reasonOf, statusLabel } from './wording.ts';

export function Outcome({ id, event }: { id: string; event: EventOf<'outcome'> }): JSX.Element {
  const { status, caveat, findings, output } = event;
  return (
    <div class="stack">
      {findings && <Findings findings={findings} />}
      {output !== undefined && <Code text={json(output)} language="json" />}
      <span class="note">
        <StatusIcon status={status} />
        <span>
          <strong>{statusLabel(status)}</strong> {reasonOf(event)}
        </span>
      </span>
      {caveat && <NoteLine id={id} note={{ icon: 'warning', text: caveat, warning: true }} />}
    </div>
  );
}

export function Findings({ findings }: { findings: readonly Finding[] }): JSX.Element {
  return <Markdown text={findings.length > 0 ? findingsText(findings) : l10n.t('No findings.')} />;
}
