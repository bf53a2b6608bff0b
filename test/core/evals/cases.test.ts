import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  caseFolders,
  checkCaseText,
  draftCase,
  failureText,
  planSuite,
  readCase,
  reportOf,
  saveCase,
  saveRoutingCase,
  soundCases,
  startSuite,
} from '../../../src/core/evals/index.ts';
import { byTurn, call, together } from '../../stand-in/server.ts';
import { useEngine } from '../../support/engine.ts';
import { agentFile, type Files, makeProject } from '../../support/project.ts';

const SOUND = {
  'prompt.md': '---\ndescription: Checks this: the word\ntags: a, b\nruns: 2\n---\nFind the word.\nThen stop.\n',
  'graders/word.md': '---\ntype: regex\nflags: i\n---\nmarzipan\n',
  'deputy.yaml': '# A comment\nagent: finder\nfiles:\n  word.txt: |\n    marzipan\ngraders:\n- type: turns\n  max: 3\n',
};

function read(files: Files) {
  const inCase = Object.entries({ ...SOUND, ...files }).map(([file, text]) => [`evals/one/${file}`, text]);
  const project = makeProject({
    '.claude/agents/finder.md': agentFile('finder'),
    '.env': 'KEY=1',
    ...Object.fromEntries(inCase),
  });
  return { project, ...readCase(project.config, project.path('evals/one')) };
}

test.each([
  ['as typed', (text: string) => text],
  ['with CRLF', (text: string) => text.replaceAll('\n', '\r\n')],
  ['with a byte order mark', (text: string) => `\uFEFF${text}`],
  ['with no last line end', (text: string) => text.trimEnd()],
  ['with no-break spaces', (text: string) => text.replace(/(agent|flags): /, '$1:\u00a0')],
  ['after a blank line', (text: string) => `\n${text}`],
])('a case reads the same %s', (_name, change) => {
  const { testCase, faults } = read(
    Object.fromEntries(Object.entries(SOUND).map(([file, text]) => [file, change(text)])),
  );
  expect(faults).toEqual([]);
  expect(testCase).toMatchObject({
    agent: 'finder',
    prompt: 'Find the word.\nThen stop.',
    tags: ['a', 'b'],
    runs: 2,
    files: { 'word.txt': 'marzipan\n' },
    graders: [
      { name: 'word', pattern: 'marzipan', flags: 'i' },
      { type: 'turns', max: 3 },
    ],
  });
});

test.each([
  ['prompt.md', '---\nruns: 2\nmax_turn: 4\n---\nHi', 3, 'Did you mean max_turns?'],
  ['prompt.md', '---\nruns: 2\nruns: 3\n---\nHi', 3, 'given twice'],
  ['prompt.md', '---\nruns: 51\n---\nHi', 2, '`runs`'],
  ['prompt.md', '---\nenv:\n  PATH: /tmp\n---\nHi', 3, 'EVAL_'],
  ['prompt.md', '---\nruns: 2\nHi', 1, 'closing'],
  ['prompt.md', '---\nruns: 2\n---\n', 1, 'no prompt'],
  ['prompt.md', Buffer.from('\uFEFFFind it.', 'utf16le'), 1, 'UTF-8'],
  ['graders/word.md', 'It is good.', 1, '`type` is missing'],
  ['graders/word.md', '---\ntype: regx\n---\n', 2, 'Did you mean regex?'],
  ['graders/word.md', '---\ntype: regex\npattern: "("\n---\n', 3, 'regular expression'],
  ['graders/word.md', '---\ntype: regex\npattern: ""\n---\n', 3, 'empty'],
  ['graders/word.md', '---\ntype: regex\npattern: issue #12\n---\n', 3, 'comment'],
  ['graders/word.md', '---\ntype: command\nrun: ls\n---\n', 2, 'deputy.yaml'],
  ['graders/word.md', '---\ntype: baseline\nbaseline_file: ../../.env\n---\nGood.', 3, 'outside the suite'],
  ['deputy.yaml', 'runs: 1\nagent: findr\n', 2, 'Did you mean finder?'],
  ['deputy.yaml', 'files:\n  ../out.txt: x\n', 2, 'relative path'],
  ['deputy.yaml', 'files: nowhere\n', 1, 'no "nowhere"'],
  ['deputy.yaml', 'files: prompt.md\n', 1, 'not a folder'],
  ['deputy.yaml', 'graders:\n  - type: turns\n    max: 1\n  - type: command\n    rnu: ls\n', 5, 'Did you mean run?'],
  ['deputy.yaml', 'agent: finder\ngraders:\n  - type: findings\n', 3, 'cannot fail'],
  ['deputy.yaml', 'should_trigger: true\n', 1, 'Name the `agent`'],
  ['deputy.yml', 'agent: finder\n', 1, 'deputy.yaml'],
  ['graders/word.yaml', 'type: regex\n', 1, '.md'],
])('%s with %j is refused at line %i', (file, text, line, words) => {
  const { project, faults, testCase } = read({ [file]: text });
  expect(faults).toContainEqual(
    expect.objectContaining({ file: project.path(`evals/one/${file}`), line, message: expect.stringContaining(words) }),
  );
  expect(testCase).toBeUndefined();
});

test('no text makes the checks throw, or point outside the file', async () => {
  const { project } = read({});
  const pieces = fc.constantFrom(
    ...Object.values(SOUND).flatMap((text) => text.split(/(?<=[\n:])/)),
    '[',
    '{',
    '"',
    '*a',
    '&a ',
    '- ',
    '\t',
    '__proto__:',
    'type: constructor\n',
  );
  const { config } = project;
  await fc.assert(
    fc.property(
      fc.constantFrom(...Object.keys(SOUND), 'case.yaml'),
      fc.array(pieces, { maxLength: 12 }),
      (file, parts) => {
        const text = parts.join('');
        return checkCaseText(config, project.path(`evals/one/${file}`), text).every(
          ({ start, end }) => start >= 0 && start <= end && end <= text.length + 1,
        );
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

test('a run that is saved with every proposed grader passes as a test', async () => {
  const project = makeProject(
    { '.claude/agents/maker.md': agentFile('maker') },
    { git: true, overrides: { allow: ['Edit', 'Bash(test:*)'] } },
  );
  const work = together(
    call('Write', { file_path: 'app/[id].txt', content: 'x' }),
    call('Bash', { command: 'test -d app' }),
  );
  const script = byTurn(work, 'Made `a+b (c)` in app/page.txt.');
  const { run, engine } = await useEngine(project, (request) => (request.tools?.length ? script(request) : 'PASS'));
  const draft = draftCase(project.workspace, await run('@maker ---\nname: "not frontmatter"\n---\nMake it.'));
  expect(draft).toMatchObject({ agent: 'maker', changedCheckout: true });
  expect(new Set(draft.graders.map(({ settings }) => settings.type))).toEqual(
    new Set(['tool_used', 'file_exists', 'command', 'regex', 'llm', 'turns', 'cost']),
  );
  saveCase(project.workspace, draft, project.git('rev-parse', 'HEAD'));
  expect(() => saveCase(project.workspace, draft)).toThrow('exists already');
  expect(saveRoutingCase(project.workspace, '질문: 무엇?', 'maker', false)).not.toBe(
    saveRoutingCase(project.workspace, '질문: 무엇?', 'maker', false),
  );

  const cases = soundCases(
    project.config,
    caseFolders(project.dir).map((folder) => readCase(project.config, folder)),
  );
  expect(cases[0].prompt).toBe('---\nname: "not frontmatter"\n---\nMake it.');
  const { id } = await startSuite(engine, await planSuite(project.config, { path: 'git' }, cases, { runs: 1 }));
  const { main } = reportOf(await engine.settled(id), engine.events(id));
  expect(main.cases.map((each) => failureText(project.dir, each))).toEqual(['', '', '']);
  expect(main.passed).toBe(true);
});
