import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import { unmasked } from '../markdown/diff-lines.ts';

/** What an allow rule covers, in plain words. `subject` is the call that is on show. */
export function Coverage({ rule, subject }: { rule: string; subject?: string }): JSX.Element {
  const [words, code] = describe(rule, subject);
  const [before, after] = words.split(SLOT);
  return (
    <span title={unmasked(rule)}>
      {before}
      {code !== undefined && <code>{unmasked(code)}</code>}
      {after}
    </span>
  );
}

/** Stands in a translated sentence for the part that is set as code. */
const SLOT = '\u0000';

function describe(rule: string, subject: string | undefined): [words: string, code?: string] {
  const [, tool = rule, spec] = /^([^\s(]+)\((.*)\)$/s.exec(rule) ?? [];
  if (spec === undefined) {
    if (tool === 'Edit') return [l10n.t('Edits to any file in the workspace')];
    return tool === 'Bash' ? [l10n.t('Any command')] : [l10n.t('Any use of {0}', SLOT), tool];
  }
  const stem = spec.replace(tool === 'Bash' ? /[: ]\*$/ : /\/\*\*$/, '');
  const isOpenEnded = stem !== spec;
  if (stem.includes('*')) return [l10n.t('Whatever matches {0}', SLOT), rule];
  if (tool === 'Bash') {
    if (isOpenEnded) return [l10n.t('Commands that start with {0}', SLOT), stem];
    return spec === subject ? [l10n.t('This exact command')] : [l10n.t('The command {0}', SLOT), spec];
  }
  if (tool === 'WebFetch' && spec.startsWith('domain:'))
    return [l10n.t('Any page on {0}', SLOT), spec.slice('domain:'.length)];
  const path = stem.replace(/^\.\/|^\/(?=\/)/, '');
  if (tool === 'Edit')
    return [isOpenEnded ? l10n.t('Edits to any file in {0}', SLOT) : l10n.t('Edits to {0}', SLOT), path];
  if (tool === 'Read')
    return [isOpenEnded ? l10n.t('Reading any file in {0}', SLOT) : l10n.t('Reading {0}', SLOT), path];
  return [l10n.t('Whatever matches {0}', SLOT), rule];
}
