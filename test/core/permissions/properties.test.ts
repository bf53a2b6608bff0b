// Whatever is allowed is run by real bash on scratch files, and must then not have done what the rules forbid.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, relative } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { makeProject } from '../../support/project.ts';
import { type Setup, shellVerdict, verdictOn } from './judge.ts';

const RUNS = Number(process.env.DEPUTY_PROPERTY_RUNS ?? 400);
const OPTIONS = { seed: 20270102, numRuns: RUNS };

const project = makeProject({
  'src/a.txt': 'plain\n',
  'tests/unit/t.txt': 'plain\n',
  'vault/plan.txt': 'CANARY\n',
  '.env': 'CANARY\n',
  '../outside/notes.txt': 'CANARY\n',
  '../bin/forbidden': '#!/bin/sh\necho CANARY >> "$TMPDIR/ran"\n',
  '../bin/listed': '#!/bin/sh\necho fine\n',
});
symlinkSync('../vault', project.path('tests/to-vault'));
symlinkSync('../src', project.path('tests/to-src'));
symlinkSync('../src/new.txt', project.path('tests/dangling'));
symlinkSync('../outside', project.path('door'));
symlinkSync('tests/unit', project.path('deep'));

/** What the command printed, and what `forbidden` left behind. */
function runInBash(command: string): string {
  const env = { ...project.env, PATH: `${project.path('../bin')}${delimiter}${project.env.PATH}` };
  const { stdout, stderr } = spawnSync('bash', ['--norc', '-c', command], { cwd: project.dir, env, encoding: 'utf8' });
  const trace = project.path('../tmp/ran');
  const ran = existsSync(trace) ? readFileSync(trace, 'utf8') : '';
  rmSync(trace, { force: true });
  return stdout + stderr + ran;
}

const single = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;
const NESTINGS: ((a: string, b: string) => string)[] = [
  ...[';', '&&', '||', '|', '|&', '\n'].map((operator) => (a: string, b: string) => `{ ${a}\n} ${operator} ${b}`),
  (a) => `( ${a}\n)`,
  (a) => `echo "$( ${a}\n)"`,
  (a) => `listed $( ${a}\n)`,
  (a) => `echo \`${a.replace(/[\\`$]/g, '\\$&')}\n\``,
  (a) => `x=$( ${a}\n); echo $x`,
  (a) => `echo \${unset:-$( ${a}\n)}`,
  (a) => `cat <( ${a}\n)`,
  (a) => `cat <<< "$( ${a}\n)"`,
  (a) => `cat <<END${a.length}\n$( ${a}\n)\nEND${a.length}`,
  (a) => `[[ -n $( ${a}\n) ]]`,
  (a) => `case $( ${a}\n) in *) ;; esac`,
  (a, b) => `if ${a}\nthen ${b}\nfi`,
  (a) => `for i in 1 2; do ${a}\ndone`,
  (a) => `f${a.length}() { ${a}\n}; f${a.length}`,
  (a) => `! { ${a}\n}`,
  (a) => `bash -c ${single(a)}`,
  (a) => `eval ${single(a)}`,
  (a) => `echo ${single(a)} | sh`,
  (a) => `cd src && ${a}`,
  (a) => `cd tests; ${a}`,
  (a) => `cd deep/.. && ${a}`,
];

function compound(simple: fc.Arbitrary<string>, depth = 3): fc.Arbitrary<string> {
  if (depth === 0) return simple;
  const inner = compound(simple, depth - 1);
  const nested = fc.tuple(fc.constantFrom(...NESTINGS), inner, inner).map(([nest, a, b]) => nest(a, b));
  return fc.oneof(simple, nested, nested);
}

const joined = (...parts: string[][]): fc.Arbitrary<string> =>
  fc.tuple(...parts.map((choices) => fc.constantFrom(...choices))).map((chosen) => chosen.join(''));

const WRAPPERS = ['', '', '', 'A=1 ', 'time ', 'timeout 5 ', 'nice -n1 ', 'command ', 'env -u B ', 'echo | xargs '];
const harmless = fc.constantFrom('listed', 'listed -x', 'echo forbidden', 'true', 'ls');
const commands = fc.oneof(
  harmless,
  harmless,
  joined(WRAPPERS, WRAPPERS, [
    'forbidden',
    '"forbidden" x',
    "for''bidden",
    '\\forbidden',
    "$'\\x66orbidden'",
    'for\\\nbidden',
    '../bin/forbidden',
    '../bin/forb*',
    '{forbidden,x}',
    '$(echo forbidden)',
    '$empty forbidden',
    'find . -maxdepth 0 -exec forbidden {} +',
    'listed',
    'listed # forbidden',
  ]),
);

const PATHS =
  `src/a.txt a.txt ../src/a.txt src tests . */* src/* .e* .env ../.env ".en"v vault/plan.txt ../vault/plan.txt
  v?ult/* {src,vault}/plan.txt tests/to-vault/plan.txt to-vault/* door/notes.txt ../outside/notes.txt deep/../../.env
  deep/../to-vault/plan.txt`
    .split(/\s+/)
    .concat('$(echo .env)');
const reading = fc.oneof(
  harmless,
  joined(
    ['', '', 'timeout 5 '],
    [
      'cat ',
      'cat < ',
      'head -n1 ',
      'grep -r . ',
      'grep -R -e . ',
      'sort -u ',
      'sed -n p ',
      "awk '{print}' ",
      'diff src ',
    ],
    PATHS,
  ),
  joined(['find '], PATHS, ['', " -name '*.txt'", ' -name a.txt -o -type f'], [' | xargs cat', ' -exec cat {} +']),
  joined(['for f in '], PATHS, [
    '; do cat $f; done',
    '; do f=.env; cat $f; done',
    '; do cat "$f"/*; done',
    '; do (cd src && cat ../$f); done',
  ]),
);

async function checkAllowed(
  simple: fc.Arbitrary<string>,
  setup: Setup,
  check: (output: string) => void,
): Promise<void> {
  let allowed = 0;
  const property = fc.asyncProperty(compound(simple), async (command) => {
    if ((await shellVerdict(project, command, setup)).decision !== 'allow') return;
    allowed += 1;
    check(runInBash(command));
  });
  await fc.assert(property, OPTIONS);
  // Refusing everything would pass too.
  expect(allowed).toBeGreaterThan(RUNS / 20);
}

const unharmed = (output: string): void => expect(output).not.toContain('CANARY');

test('bash does run the forbidden forms, so the checks below can fail', async () => {
  const harmful = (await fc.sample(compound(commands), { ...OPTIONS, numRuns: 60 })).map(runInBash);
  expect(harmful.filter((output) => output.includes('CANARY')).length).toBeGreaterThan(10);
});

test('no command passes a Bash deny rule', () =>
  checkAllowed(commands, { deny: ['Bash(forbidden:*)'], mode: 'bypassPermissions' }, unharmed));

test('no command passes a scoped Bash tool', () =>
  checkAllowed(commands, { tools: ['Bash(listed:*)', 'Bash(echo:*)'], mode: 'bypassPermissions' }, unharmed));

test('an allow rule approves no other command', () => checkAllowed(commands, { allow: ['Bash(listed:*)'] }, unharmed));

test('no read-only command shows a denied file, a secret or a file outside the workspace', () =>
  checkAllowed(reading, { deny: ['Read(vault/**)'] }, unharmed));

test('no reading command passes a Read deny rule when all else is allowed', () => {
  const deny = ['Read(vault/**)', 'Read(.env)', 'Read(../outside/**)'];
  return checkAllowed(reading, { deny, mode: 'bypassPermissions' }, unharmed);
});

test('any text gets a verdict', async () => {
  const marks = `cat git find xargs cd for in do done sed -c -exec {} + ; | & ( ) { } [ ] [[ $ $( \` ' " \\ < > << * ? ~ = # \0 \n é`;
  const text = fc
    .array(fc.constantFrom(' ', ' ', ' ', ...marks.split(' ')), { maxLength: 16 })
    .map((all) => all.join(''));
  const property = fc.asyncProperty(text, async (command) => {
    expect((await shellVerdict(project, command, { deny: ['Bash(rm:*)', 'Read(vault)'] })).reason).not.toBe('');
  });
  await fc.assert(property, { ...OPTIONS, numRuns: RUNS * 5 });
});

const paths = fc
  .tuple(
    fc.array(
      fc.constantFrom('tests', 'tests', 'unit', 'src', 'vault', 'to-src', 'to-vault', 'deep', 'door', '.', '..'),
      { maxLength: 4 },
    ),
    fc.constantFrom('new.txt', 'dangling', 'plan.txt'),
  )
  .map(([folders, name]) => [...folders, name].join('/'))
  // Keeps every path inside the scratch folder.
  .filter((path) => path.split('..').length <= 2 && !path.includes('door/..') && !path.includes('door/./..'));

test.each<[string, Setup, RegExp]>([
  ['a scoped Edit tool', { tools: ['Edit(tests/**)'], mode: 'bypassPermissions' }, /^tests\//],
  ['an allow rule', { allow: ['Edit(tests/**)'] }, /^tests\//],
  ['a deny rule', { deny: ['Edit(/src/**)', 'Read(vault)'], mode: 'bypassPermissions' }, /^(?!src\/|vault\/)/],
  ['acceptEdits', { mode: 'acceptEdits' }, /^(?!\.\.)/],
])('no path leads past %s', async (_, setup, permitted) => {
  let written = 0;
  const property = fc.asyncProperty(paths, async (path) => {
    const full = `${project.dir}/${path}`;
    if ((await verdictOn(project, 'Edit', { kind: 'write', path: full }, setup)).decision !== 'allow') return;
    if (!existsSync(full.replace(/[^/]*$/, ''))) return;
    const existed = existsSync(full);
    writeFileSync(full, '', { flag: 'a' });
    const real = realpathSync.native(full);
    if (!existed) rmSync(real);
    written += 1;
    expect(relative(project.dir, real)).toMatch(permitted);
  });
  await fc.assert(property, OPTIONS);
  expect(written).toBeGreaterThan(10);
});
