import type { CallOf } from '../../protocol/views.ts';

/** The `@` or `/` word that the cursor is in. */
export interface Trigger {
  readonly start: number;
  readonly end: number;
  readonly query: string;
  readonly sources: readonly CallOf<'suggest'>['source'][];
}

/** Outside the chat there are no commands, and a mention starts no agent. */
export function triggerAt(text: string, cursor: number, inChat: boolean): Trigger | undefined {
  const from = Math.max(0, cursor - 300);
  const match = /(?:^|[\s(])([@/])(\S*)$/.exec(text.slice(from, cursor));
  if (!match) return undefined;
  const [, sign, query = ''] = match;
  const start = cursor - query.length - 1;
  const end = cursor + (/^\S*/.exec(text.slice(cursor))?.[0].length ?? 0);
  if (sign === '@') return { start, end, query, sources: inChat ? ['agents', 'files'] : ['files'] };
  return inChat && start === 0 ? { start, end, query, sources: ['commands'] } : undefined;
}
