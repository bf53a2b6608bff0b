// Rows as Markdown: the export, and also the text that the search looks through.
import * as l10n from '@vscode/l10n';
import { findingsText } from '../../protocol/findings.ts';
import { fenced, formatDuration } from '../../protocol/format.ts';
import type { RunTree } from '../../protocol/tree.ts';
import { textOf } from '../../protocol/wire.ts';
import type { Row, ToolRow } from '../run/rows.ts';
import {
  cutOffNote,
  json,
  type Note,
  noteOf,
  requestFacts,
  senderLabel,
  spendFacts,
  statusLabel,
} from '../run/wording.ts';

export function exportMarkdown(run: RunTree, rows: readonly Row[]): string {
  const runs = new Map([run, ...run.children].map((each) => [each.id, each]));
  return `${[`# ${run.title}`, runLine(run), ...rows.map((row) => rowMarkdown(row, runs))].join('\n\n')}\n`;
}

export function rowMarkdown(row: Row, runs: ReadonlyMap<string, RunTree>): string {
  const child = 'childId' in row ? runs.get(row.childId ?? '') : undefined;
  const card = child && `> ${child.title}: ${runLine(child)}`;
  switch (row.kind) {
    case 'message':
      return paragraphs(`## ${senderLabel(row.event.from)}`, textOf(row.event.content));
    case 'text':
      return paragraphs(row.text, row.cutOff ? `*${cutOffNote().text}*` : undefined);
    case 'thinking':
      return `*${l10n.t('Thinking')}*\n${row.text}`.replace(/^/gm, '> ');
    case 'tool':
      return paragraphs(toolMarkdown(row), card);
    case 'child':
      return card ?? '';
    case 'request':
      return `## ${[l10n.t('Request {0}', row.number), ...requestFacts(row)].join(' · ')}`;
    case 'note':
      return noteMarkdown(noteOf(row.event));
    case 'outcome': {
      const { status, reason, caveat, findings, output, result } = row.event;
      // Any other run's result stands in its last reply.
      const isWorkflow = [...runs.values()].some(({ kind }) => kind === 'workflow');
      return paragraphs(
        `## ${statusLabel(status)}`,
        reason,
        caveat,
        findings ? findingsText(findings) : isWorkflow ? result : undefined,
        fenced(json(output), 'json'),
      );
    }
  }
}

function runLine(run: RunTree): string {
  return [run.agent, statusLabel(run.status), run.model, formatDuration(run.activeMs), ...spendFacts(run.total)]
    .filter(Boolean)
    .join(' · ');
}

function toolMarkdown({ call, verdicts, result }: ToolRow): string {
  return paragraphs(
    `### ${call.name}`,
    fenced(json(call.input), 'json'),
    ...verdicts.map((verdict) => noteMarkdown(noteOf(verdict))),
    result?.isError ? `**${l10n.t('Failed')}**` : undefined,
    result?.details?.kind === 'change'
      ? fenced(result.details.patch, 'diff')
      : result && fenced(textOf(result.content)),
  );
}

function noteMarkdown({ text, more }: Note): string {
  return paragraphs(text, more && fenced(more));
}

function paragraphs(...texts: (string | undefined)[]): string {
  return texts.filter(Boolean).join('\n\n');
}
