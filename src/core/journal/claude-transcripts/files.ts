import { readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { attempt, ifPresent } from '../../system/errors.ts';
import { readJsonFile } from '../../system/json.ts';
import { sha256 } from '../../system/text.ts';
import type { Workspace } from '../../system/workspace.ts';
import { meta } from './records.ts';

const PREFIX = 'claude:';

/** One of Claude Code's transcripts, with what is known of it before it is read. */
export interface TranscriptFile {
  readonly id: string;
  readonly path: string;
  readonly parentId?: string;
  readonly meta: Partial<ReturnType<typeof meta.parse>>;
}

export function isForeign(runId: string): boolean {
  return runId.startsWith(PREFIX);
}

/** The workspace's sessions that used subagents, the last written first. */
export function findSessions({ claudeHome, folders }: Workspace): TranscriptFile[] {
  return folders
    .map((folder) => join(claudeHome, 'projects', folder.replace(/[^a-zA-Z0-9]/g, '-')))
    .flatMap((dir) => namesIn(dir).map((name) => join(dir, name)))
    .filter((path) => path.endsWith('.jsonl') && ifPresent(() => statSync(subagentsDir(path))))
    .map((path) => ({ path, writtenAt: ifPresent(() => statSync(path).mtimeMs) ?? 0 }))
    .sort((a, b) => b.writtenAt - a.writtenAt)
    .map(({ path }) => ({ id: PREFIX + basename(path, '.jsonl').replaceAll('-', '_'), path, meta: {} }));
}

/** Their ids add a number to the session's, as the ids of Deputy's own runs do. */
export function findSubagents(session: TranscriptFile): TranscriptFile[] {
  const dir = subagentsDir(session.path);
  const agents = new Set(namesIn(dir).flatMap((name) => /^agent-(.+)\.jsonl$/.exec(name)?.[1] ?? []));
  const idOf = (agent: string): string => `${session.id}-${Number.parseInt(sha256(agent).slice(0, 10), 16)}`;
  return [...agents].map((agent) => {
    const facts = meta.parse(readJsonFile(join(dir, `agent-${agent}.meta.json`))?.data ?? {});
    const parent = facts.parentAgentId;
    return {
      id: idOf(agent),
      path: join(dir, `agent-${agent}.jsonl`),
      parentId: parent && parent !== agent && agents.has(parent) ? idOf(parent) : session.id,
      meta: facts,
    };
  });
}

function subagentsDir(sessionPath: string): string {
  return join(sessionPath.slice(0, -'.jsonl'.length), 'subagents');
}

/** Another program's folder that is missing, unreadable or too long a name holds nothing to show. */
function namesIn(dir: string): string[] {
  return attempt(() => readdirSync(dir)) ?? [];
}
