import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import type { EventOf } from '../../protocol/events.ts';
import { findingsText, type ReviewReport } from '../../protocol/findings.ts';
import { progressOf } from '../../protocol/progress.ts';
import { Code } from '../markdown/code.tsx';
import { Markdown } from '../markdown/markdown.tsx';
import { RankingList } from '../workflow/ranking.tsx';
import { ResultText } from '../workflow/result.tsx';
import { NoteLine } from './note.tsx';
import { StatusIcon } from './status.tsx';
import { events, orchestrated, run } from './store.ts';
import { json, reasonOf, statusLabel } from './wording.ts';

export function Outcome({ id, event }: { id: string; event: EventOf<'outcome'> }): JSX.Element {
  const { status, caveat } = event;
  return (
    <div class="stack">
      <Product event={event} />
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

/** What a run handed in that no reply has shown. A workflow makes no request, so that is its whole result. */
function Product({ event }: { event: EventOf<'outcome'> }): JSX.Element | undefined {
  const { result = '', findings, output } = event;
  if (findings) return <Findings {...event} findings={findings} />;
  const steps = run.value ? progressOf(run.value, events.value) : [];
  const ranking = steps.find((step) => step.ranking && json(step.ranking) === json(output))?.ranking;
  if (ranking) return <RankingList ranking={ranking} />;
  // The result of a step with a shape is its JSON, and that of any other is for people to read.
  const isProse = orchestrated.value && result !== '' && (output === undefined || !/^[[{]/.test(result));
  if (isProse) return <ResultText text={result} steps={steps} />;
  return output === undefined ? undefined : <Code text={json(output)} language="json" />;
}

export function Findings({ findings, remarks, unchecked }: ReviewReport): JSX.Element {
  const list = findings.length > 0 ? findingsText(findings) : l10n.t('No findings.');
  const parts = [remarks, list, unchecked && l10n.t('Not checked: {0}', unchecked)];
  return <Markdown text={parts.filter(Boolean).join('\n\n')} />;
}
