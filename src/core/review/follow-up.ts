import { type Finding, findingsText } from '../../protocol/findings.ts';
import { headline } from '../../protocol/format.ts';
import type { Launch } from '../../protocol/launch.ts';
import { findAgent } from '../config/agents/discover.ts';
import type { Config } from '../config/config.ts';
import { visibility } from '../permissions/visibility.ts';
import { UserError } from '../system/errors.ts';
import { shownPath } from '../system/paths.ts';
import { listingOf } from '../tools/findings/listing.ts';
import { selectedLines } from './excerpt.ts';
import discuss from './prompts/discuss.md';
import fix from './prompts/fix.md';
import type { Note } from './record.ts';
import { HIDDEN } from './source.ts';
import type { TrackedSpan } from './track.ts';

/** A finding where it is now, in the file as it reads now. */
export interface Located {
  readonly note: Note;
  readonly path: string;
  readonly text: string;
  readonly span: TrackedSpan;
}

const PURPOSES = { Discuss: discuss, Fix: fix };

/** The task that takes a finding further: with the code around it, and what has been said in its thread. */
export function followUp(
  config: Config,
  purpose: keyof typeof PURPOSES,
  agent: string,
  { note, path, text, span }: Located,
): Launch {
  const file = shownPath(config.workspace.root, path);
  if (!visibility(config, findAgent(config, agent))(path)) throw new UserError(`${file} ${HIDDEN.reason}`);
  const { line, code, suggestion } = note.finding;
  const isGone = line !== undefined && span.state === 'gone';
  const finding: Finding = { ...note.finding, file, line: isGone ? undefined : line && span.start };
  const excerpt = selectedLines(file, text, [span]);
  const remark =
    span.state === 'same'
      ? suggestion !== undefined && `Suggested in place of the lines marked with >:\n${suggestion || '(nothing)'}`
      : code &&
        `${isGone ? 'Its code is no longer in this file' : 'Its code has changed since the review'}. It read:\n${code}`;
  const task = [
    PURPOSES[purpose].trim(),
    findingsText([finding]),
    ...(remark ? [remark] : []),
    ...(isGone ? [] : [listingOf(excerpt, excerpt.rows)]),
    ...note.replies.map((reply) => `${reply.agent ?? 'The user'} wrote: ${reply.text}`),
  ];
  return {
    agent,
    title: `${purpose}: ${headline(finding.summary.replaceAll('`', ''), 60).replace(/\.$/, '')}`,
    task: task.join('\n\n'),
    report: null,
  };
}
