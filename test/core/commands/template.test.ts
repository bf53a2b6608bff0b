import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseSkill } from '../../../src/core/config/skills/skill.ts';
import { fillTemplate, shellCommandsIn } from '../../../src/core/config/skills/template.ts';

const parts = (body: string, args: string) =>
  fillTemplate(body, { args, argumentNames: ['first', 'third'], variables: { DIR: '/a/$0' } });
const fill = (body: string, args: string) =>
  parts(body, args)
    .map((part) => ('text' in part ? part.text : `<${part.command}>`))
    .join('');

test.each([
  ['[$ARGUMENTS] [$0] [$1] [$ARGUMENTS[1]]', 'one "two three"', '[one "two three"] [one] [two three] [two three]'],
  ['$0 $5 $ARGUMENTS[7] $1a $10', 'one two', 'one $5 $ARGUMENTS[7] $1a $10'],
  ['$first [$third] $firstly', 'one', 'one [] $firstly'],
  ['\\$0 \\$ARGUMENTS \\$other $0', 'one', '$0 $ARGUMENTS \\$other one'],
  ['It costs $5.', 'one', 'It costs $5.\n\nARGUMENTS: one'],
  ['$0|$1|$2', `it's --name="a b" “c d”`, "it's|--name=a b|c d"],
  ['${DIR} ${OTHER} $0', '$1 ${DIR}', '/a/$0 ${OTHER} $1'],
  ['!`a $0` x!`b` (!`c`)\n```!\nd\ne\n```', 'one', '<a one> x!`b` (!`c`)\n<d\ne>'],
])('%j with %j', (body, args, filled) => expect(fill(body, args)).toBe(filled));

const pieces = fc.constantFrom('!`', '`', '```!\n', '```', ' ', '\n', '$0', '$ARGUMENTS', '\\', '"', 'x', '${DIR}');
const text = fc.array(pieces).map((all) => all.join(''));

test('no argument adds a command or takes one away', async () => {
  await fc.assert(
    fc.property(text, text, (body, args) => {
      expect(parts(body, args).filter((part) => 'command' in part)).toHaveLength(shellCommandsIn(body).length);
    }),
    { seed: 1 },
  );
});

const read = (file: string) => parseSkill(file, { name: 'a', kind: 'command', source: 'user', file: 'a.md' });

test.each([
  ['argument-hint: [file] [line]', { argumentHint: '[file] [line]' }],
  ['argument-hint: [file]', { argumentHint: '[file]' }],
  ['description: Use when: it rains', { description: 'Use when: it rains' }],
  ['when_to_use: Use when: it rains', { whenToUse: 'Use when: it rains' }],
  ['allowed-tools: Read Bash(git add:*), Task', { allowedTools: ['Read', 'Bash(git add:*)', 'Agent'] }],
  ['allowed_tools: [\n"Read",\n"Grep"\n]', { allowedTools: ['Read', 'Grep'], fault: undefined }],
  ['disable-model-invocation: "false"', { modelInvocable: true }],
  ['disable-model-invocation: ture', { modelInvocable: false, fault: undefined }],
  ['context: frok', { fault: expect.stringContaining('Did you mean fork?') }],
  ['disallowed-tools: {a: b}', { fault: expect.stringContaining('Line 2') }],
])('the frontmatter %j is read with any line ending', (line, expected) => {
  const file = `---\n${line}\n---\nText.\n`;
  for (const saved of [file, `\uFEFF${file.replaceAll('\n', '\r\n')}`]) {
    expect(read(saved)).toMatchObject({ ...expected, body: 'Text.' });
  }
});
