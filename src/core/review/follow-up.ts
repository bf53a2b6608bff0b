import { type Finding, findingsText } from '../../protocol/findings.ts';
import { headline } from '../../protocol/format.ts';
import type { Launch } from '../../protocol/launch.ts';
import { findAgent } from '../config/agents/discover.ts';
import type { Config } from '../config/config.ts';
import { visibility } from '../permissions/visibility.ts';
import { UserError } from '../system/errors.ts';
import { shownPath } from '../system/paths.ts';
import { selectedLines } from './excerpt.ts';
import type { Span } from './lines.ts';
import { tagged } from './parts.ts';
import discuss from './prompts/discuss.md';
import fix from './prompts/fix.md';
import type { Note } from './record.ts';
import { HIDDEN } from './source.ts';

/** A finding where it is now, in the file as it reads now. */
export interface Located {
  readonly note: Note;
  readonly path: string;
  readonly text: string;
  readonly span: Span;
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
  const finding: Finding = { ...note.finding, file, line: note.finding.line && span.start };
  const excerpt = selectedLines(file, text, [span]);
  const task = [
    PURPOSES[purpose].trim(),
    findingsText([finding]),
    ...(finding.suggestion ? [`Suggested in place of the lines marked with >:\n${finding.suggestion}`] : []),
    tagged(excerpt, excerpt.rows),
    ...note.replies.map((reply) => `${reply.agent ?? 'The user'} wrote: ${reply.text}`),
  ];
  return {
    agent,
    title: `${purpose}: ${headline(finding.summary.replaceAll('`', ''), 60).replace(/\.$/, '')}`,
    task: task.join('\n\n'),
  };
}
