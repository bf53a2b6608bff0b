import { expect, test } from 'vitest';
import { triggerAt } from '../../src/webview/composer/trigger.ts';

const at = (text: string, inChat = true) => triggerAt(text.replace('|', ''), text.indexOf('|'), inChat);

test('completes the word around the cursor', () => {
  expect(at('see (@src/c|art now')).toEqual({ start: 5, end: 14, query: 'src/c', sources: ['agents', 'files'] });
  expect(at('/ag|')).toEqual({ start: 0, end: 3, query: 'ag', sources: ['commands'] });
  expect(at('@|', false)?.sources).toEqual(['files']);
});

test.each(['me@example|', 'read /etc|', '@done |', 'plain|'])('completes nothing in %s', (text) => {
  expect(at(text)).toBeUndefined();
});
