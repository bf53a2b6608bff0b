// A run's messages in Claude Code's format, which is what scripts that read `transcript_path` expect.

import { join } from 'node:path';
import type { RunEvent } from '../../protocol/events.ts';
import { textOf } from '../../protocol/wire.ts';
import { conversationDir } from '../journal/paths.ts';
import { readEvents } from '../journal/store.ts';
import { writeAtomically } from '../system/files.ts';
import type { Workspace } from '../system/workspace.ts';

/** Writes the transcript as it stands now, and gives its path. */
export function writeTranscript(workspace: Workspace, runId: string): string {
  const lines = readEvents(workspace, runId).flatMap((event) => {
    const message = messageOf(event);
    const timestamp = new Date(event.at).toISOString();
    return message ? `${JSON.stringify({ type: message.role, timestamp, message })}\n` : [];
  });
  const path = join(conversationDir(workspace, runId), 'transcripts', `${runId}.jsonl`);
  writeAtomically(path, lines.join(''), 0o600);
  return path;
}

function messageOf(event: RunEvent): { role: 'user' | 'assistant'; content: unknown } | undefined {
  switch (event.type) {
    case 'message':
      return { role: 'user', content: textOf(event.content) };
    case 'reply':
      return event.discarded ? undefined : { role: 'assistant', content: event.content };
    case 'tool_result': {
      const { callId, content, isError = false } = event;
      return { role: 'user', content: [{ type: 'tool_result', tool_use_id: callId, content, is_error: isError }] };
    }
    default:
      return undefined;
  }
}
