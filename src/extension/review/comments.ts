import * as vscode from 'vscode';
import type { Note, ReviewedFile, TrackedSpan } from '../../core/review/index.ts';
import { linesOf, spanOf, suggestionOf } from '../../core/review/index.ts';
import type { Severity } from '../../protocol/findings.ts';
import { headline } from '../../protocol/format.ts';
import { codeBlock, inertMarkdown } from '../setup/inert-markdown.ts';

const SEVERITY_NAMES: Readonly<Record<Severity, string>> = {
  critical: vscode.l10n.t('Critical'),
  high: vscode.l10n.t('High'),
  medium: vscode.l10n.t('Medium'),
  low: vscode.l10n.t('Low'),
};

const STATE_NAMES = {
  same: '',
  reformatted: '',
  edited: vscode.l10n.t('changed since the review'),
  gone: vscode.l10n.t('its code is gone'),
  missing: vscode.l10n.t('This file does not exist.'),
};

export function threadLabel({ finding }: Note, state: TrackedSpan['state'] | 'missing'): string {
  return [SEVERITY_NAMES[finding.severity], headline(finding.category ?? '', 40), STATE_NAMES[state]]
    .filter(Boolean)
    .join(' · ');
}

/** The finding, the replies to it, and a line for the agent that is at work on it. */
export function commentsOf(media: vscode.Uri, file: ReviewedFile, note: Note, working?: string): vscode.Comment[] {
  const comment = (name: string, icon: string, markdown: string): vscode.Comment => ({
    author: { name, iconPath: vscode.Uri.joinPath(media, `${icon}.svg`) },
    body: new vscode.MarkdownString(markdown),
    mode: vscode.CommentMode.Preview,
  });
  return [
    comment(note.agent, note.finding.severity, findingBody(file, note)),
    ...note.replies.map(({ agent, text }) =>
      comment(agent ?? vscode.l10n.t('You'), agent ? 'agent' : 'user', inertMarkdown(text)),
    ),
    ...(working ? [comment(working, 'agent', `*${vscode.l10n.t('Working…')}*`)] : []),
  ];
}

function findingBody(file: ReviewedFile, note: Note): string {
  const { severity, summary, failure_scenario: scenario } = note.finding;
  const paragraphs = [`**${SEVERITY_NAMES[severity]}:** ${inertMarkdown(summary)}`, inertMarkdown(scenario ?? '')];
  const suggestion = suggestionOf(note);
  if (suggestion) {
    const { start, end } = spanOf(note);
    const before = linesOf(file.text).slice(start - 1, end);
    const rows = [...before.map((line) => `- ${line}`), ...suggestion.map((line) => `+ ${line}`)];
    paragraphs.push(codeBlock(rows.join('\n'), 'diff'));
  }
  return paragraphs.join('\n\n');
}
