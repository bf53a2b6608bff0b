import type { Services } from '../services.ts';
import { watchPrompts } from './attention.ts';
import { ChatView } from './chat-view.ts';
import { registerRequestDocuments } from './documents.ts';
import { Live } from './live.ts';
import { Proposals } from './proposals.ts';
import { Transcripts } from './transcripts.ts';

export interface Views {
  readonly chat: ChatView;
  readonly transcripts: Transcripts;
  readonly workflows: Transcripts;
  readonly proposals: Proposals;
}

export function openViews(services: Services): Views {
  const live = new Live(services);
  const chat = new ChatView(services, live);
  const transcripts = new Transcripts(services, live, 'transcript');
  const workflows = new Transcripts(services, live, 'workflow');
  watchPrompts(live, (prompt) => chat.visible || transcripts.shows(prompt.runId) || workflows.shows(prompt.runId));
  registerRequestDocuments(services);
  return { chat, transcripts, workflows, proposals: new Proposals(services, live) };
}
