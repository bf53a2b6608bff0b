// What the front ends use to read stored runs.
export { readBlob } from './blobs.ts';
export { isForeign } from './claude-transcripts/files.ts';
export { blobDir, CONVERSATION_ID } from './paths.ts';
export { listConversations, readEvents, readTree } from './store.ts';
