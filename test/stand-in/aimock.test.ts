// A second opinion: the stand-in and Deputy could share a misreading of the stream format, and aimock would not.
import { LLMock } from '@copilotkit/aimock';
import { expect, onTestFinished, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { makeProject } from '../support/project.ts';

test('a run with a tool call completes against aimock', async () => {
  const mock = new LLMock({ host: '127.0.0.1', port: 0, chunkSize: 3 });
  mock.on({ toolResultContains: 'marzipan' }, { content: 'The word is marzipan.' });
  mock.on({ hasToolResult: false }, { toolCalls: [{ name: 'Read', arguments: { file_path: 'word.txt' } }] });
  const env = { ANTHROPIC_BASE_URL: await mock.start(), ANTHROPIC_API_KEY: 'dummy' };
  onTestFinished(() => mock.stop());

  const run = await runCli(makeProject({ 'word.txt': 'marzipan\n' }), ['run', 'What is the word?', '--json'], { env });
  expect(run.json()).toMatchObject({ status: 'completed', result: 'The word is marzipan.' });
});
