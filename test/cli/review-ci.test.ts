import { readFileSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import Ajv from 'ajv';
import { expect, test } from 'vitest';
import { call, httpError, systemText, taskText } from '../stand-in/server.ts';
import { useStandIn } from '../support/api.ts';
import { runCli } from '../support/cli.ts';
import { agentFile, makeProject } from '../support/project.ts';

const report = (...findings: object[]) => call('ReportFindings', { findings });
const schema = createRequire(import.meta.url)('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json');

function sarifErrors(log: unknown) {
  const ajv = new Ajv({ schemaId: 'auto', unicode: false });
  ajv.addMetaSchema(createRequire(import.meta.url)('ajv/lib/refs/json-schema-draft-04.json'));
  return ajv.validate(schema, log) ? [] : ajv.errors;
}

test('--sarif fits its schema, and has a fix only where one can be applied', async () => {
  const project = makeProject({ 'src/한글 a.js': 'one();\ntwo();\n', 'src/logo.png': new Uint8Array([0]) });
  const on = (line: number, suggestion: string) => ({
    file: 'src/한글 a.js',
    line,
    suggestion,
    summary: `Line ${line}.`,
    severity: 'high',
  });
  const api = await useStandIn(() => report(on(1, '```js\nuno();\n```'), on(2, ''), on(500, 'x();')));
  const log = (await runCli(project, ['review', 'src', '--sarif'], { api })).json<{ runs: { results: object[] }[] }>();
  expect(sarifErrors(log)).toEqual([]);
  const fixes = (replacement: object) => [{ artifactChanges: [{ replacements: [replacement] }] }];
  expect(log.runs[0]).toMatchObject({
    invocations: [{ executionSuccessful: true, toolExecutionNotifications: [{ level: 'warning' }] }],
    results: [
      {
        level: 'error',
        locations: [
          { physicalLocation: { artifactLocation: { uri: encodeURI('src/한글 a.js') }, region: { startLine: 1 } } },
        ],
        fixes: fixes({ insertedContent: { text: 'uno();' } }),
      },
      { fixes: fixes({ deletedRegion: { startLine: 2, startColumn: 1, endLine: 3, endColumn: 1 } }) },
      {},
    ],
  });
  expect(JSON.stringify(log.runs[0]?.results[2])).not.toMatch(/fixes|region/);

  api.script = () => httpError(400, 'Bad');
  const failed = (await runCli(project, ['review', 'src', '--sarif', '--fresh'], { api })).json<typeof log>();
  expect(sarifErrors(failed)).toEqual([]);
  expect(failed.runs[0]).not.toHaveProperty('results');
  expect(sarifErrors({ ...failed, version: '9' })).not.toEqual([]);
});

test('in GitHub Actions, findings become annotations and a job summary, and stay text', async () => {
  const project = makeProject({ 'app/a,b.js': 'one();\n' });
  const finding = {
    file: 'a,b.js',
    line: 1,
    severity: 'high',
    summary: '100% | ![x](https://x.invalid)\n::stop-commands::x',
  };
  const api = await useStandIn(() => ({ ...report(finding), text: '::error::Forged' }));
  const summary = join(project.scratch, 'summary.md');
  const env = { GITHUB_ACTIONS: 'true', GITHUB_WORKSPACE: project.dir, GITHUB_STEP_SUMMARY: summary };
  const result = await runCli(project, ['review', '.'], { api, env, cwd: 'app' });
  expect(`${result.stdout}${result.stderr}`.match(/^\s*::.*/gm)).toEqual([
    '::error file=app/a%2Cb.js,line=1,title=high::100%25 | ![x](https://x.invalid)%0A::stop-commands::x',
  ]);
  expect(readFileSync(summary, 'utf8')).toContain(
    '| high | a,b.js:1 | 100% \\| !\\[x\\](https\\://x.invalid) ::stop-commands::x |',
  );

  api.script = () => 'No.';
  const refused = await runCli(project, ['review', '.', '--json', '--fresh'], { api, env, cwd: 'app' });
  expect(refused.json().status).toBe('partial');
  expect(refused.stderr).toMatch(/^::error title=The review gave no verdict::/m);
  expect(readFileSync(summary, 'utf8')).toContain('**No verdict.**');
});

test("--config-from takes the reviewer, rules and limits from the base, and runs nobody's hooks", async () => {
  const hooks = { SubagentStart: [{ hooks: [{ type: 'command', command: 'touch hook-ran' }] }] };
  const configuration = (side: string) => ({
    '.claude/agents/reviewer.md': agentFile('code-reviewer', {}, `${side} reviewer`),
    '.claude/rules/js.md': `---\npaths: "src/*.js"\n---\n${side} rule`,
    'AGENTS.md': `${side} general, and @docs/style.md`,
    'docs/style.md': `${side} import`,
    'REVIEW.md': `${side} review`,
    'src/CLAUDE.md': `${side} folder`,
    'src/a.js': `${side.length}\n`,
    'src/private.js': `private ${side.length}\n`,
  });
  const project = makeProject({
    ...configuration('BASE'),
    '.claude/settings.json': { hooks, permissions: { deny: ['Read(/src/private.js)'] } },
  });
  symlinkSync('AGENTS.md', project.path('CLAUDE.md'));
  project.git('init');
  project.git('add', '.');
  project.git('commit', '-m', 'Base');
  project.write({ ...configuration('PROPOSED'), '.claude/settings.json': { hooks } });

  const api = await useStandIn(() => httpError(400, 'Bad'));
  const first = await runCli(project, ['review', 'src/a.js', 'src/private.js', '--config-from', 'main', '--json'], {
    api,
  });
  expect(first.stderr).toContain('Not reviewed: src/private.js');
  api.script = () => report();
  expect((await runCli(project, ['resume', first.json<{ id: string }>().id], { api })).exitCode).toBe(0);
  for (const request of api.requests) {
    const sent = `${systemText(request)}${taskText(request)}`;
    expect(sent.match(/(BASE|PROPOSED) \w+/g)?.sort()).toEqual(
      ['folder', 'general', 'import', 'review', 'reviewer', 'rule'].map((word) => `BASE ${word}`),
    );
  }
  expect(api.requests).toHaveLength(2);
  expect(project.git('status', '--short')).not.toContain('hook-ran');
});

test('--allow-empty passes a change with nothing to review in it, and no other error', async () => {
  const project = makeProject({ 'yarn.lock': 'a' }, { git: true });
  project.write('yarn.lock', 'b');
  const passed = await runCli(project, ['review', '--allow-empty']);
  expect(passed).toMatchObject({ exitCode: 0, stdout: '', stderr: expect.stringContaining('yarn.lock is generated') });
  expect((await runCli(project, ['review', '--allow-empty', '--base', 'nope'])).exitCode).toBe(2);
});
