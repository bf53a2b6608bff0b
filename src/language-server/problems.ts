// The core's problems and fixes, as the protocol's diagnostics and code actions.

import {
  type CodeAction,
  CodeActionKind,
  type Diagnostic,
  DiagnosticSeverity,
  type Range,
} from 'vscode-languageserver';
import { readConfig } from '../core/config/index.ts';
import { fixAll, type Problem, type TextEdit } from '../core/config/problem.ts';
import { type Kind, rangeOf, type Source } from './kind.ts';

export const FIX_ALL = `${CodeActionKind.SourceFixAll}.deputy`;

const SEVERITIES = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
  info: DiagnosticSeverity.Information,
} as const;

export function diagnostics(kind: Kind, source: Source): Diagnostic[] {
  return check(kind, source).map((problem) => diagnosticOf(source, problem));
}

export function quickFixes(kind: Kind, source: Source, range: Range): CodeAction[] {
  const [start, end] = [source.document.offsetAt(range.start), source.document.offsetAt(range.end)];
  return check(kind, source)
    .filter((problem) => problem.start <= end && problem.end >= start)
    .flatMap((problem) =>
      problem.fixes.map((fix) => ({
        title: fix.title,
        kind: CodeActionKind.QuickFix,
        isPreferred: fix.safe,
        diagnostics: [diagnosticOf(source, problem)],
        edit: editOf(source, fix.edits),
      })),
    );
}

/** What `deputy check --fix` would do, if anything. */
export function allFixes(kind: Kind, source: Source): CodeAction[] {
  const text = source.document.getText();
  const fixed = fixAll(text, (step) => check(kind, source, step));
  if (fixed === text) return [];
  const edit = editOf(source, [{ start: 0, end: text.length, text: fixed }]);
  return [{ title: 'Apply all safe fixes', kind: FIX_ALL, edit }];
}

function check(kind: Kind, source: Source, text = source.document.getText()): readonly Problem[] {
  return kind.check(readConfig(source.workspace), source.file, text);
}

function diagnosticOf({ document }: Source, problem: Problem): Diagnostic {
  const { code, message, severity } = problem;
  return { range: rangeOf(document, problem), severity: SEVERITIES[severity], source: 'deputy', code, message };
}

function editOf({ document }: Source, edits: readonly TextEdit[]): CodeAction['edit'] {
  return { changes: { [document.uri]: edits.map((edit) => ({ range: rangeOf(document, edit), newText: edit.text })) } };
}
