// Programs that take a script. They count as reading only when the script plainly does no more.
import { filesAfterScript, program, touching } from './options.ts';

const SED_TEXT = String.raw`(?:[^/\\\n[]|\\.|\[\^?[^\]/\\\n[^][^\]/\\\n[]*\])*`;
const SED_ADDRESS = String.raw`(?:\+?\d+|\$|/${SED_TEXT}/)`;
const SED_COMMAND = String.raw`(?:${SED_ADDRESS}(?:,${SED_ADDRESS})?)?!?(?:[pdq=]|s/${SED_TEXT}/${SED_TEXT}/[gipI\d]*|s\|[^|\\\n[]*\|[^|\\\n[]*\|g?)`;
const PRINTING_SED = new RegExp(`^${SED_COMMAND}(?:; ?${SED_COMMAND})*;?$`);

export const sed = program({
  valued: '-e -f --expression --file',
  isSafe(options) {
    const scripts = options.has('-e') ? options.values('-e') : options.operands.slice(0, 1);
    return (
      options.given.every(({ name }) => /^-[nErse]$/.test(name)) &&
      scripts.every((script) => PRINTING_SED.test(script ?? 'w'))
    );
  },
  touches: (options) =>
    touching(
      options.has('-i -I --in-place') ? 'write' : 'read',
      filesAfterScript(options, '-e -f --expression --file'),
    ),
});

export const awk = program({
  valued: '-F -v -f',
  isSafe: ({ given, operands: [script = ''] }) =>
    given.every(({ name }) => name === '-F' || name === '-v') &&
    !/system|getline|ENVIRON|ARG[CV]|SYMTAB|@|\\\n/.test(script) &&
    !/[>|]/.test(script.slice(script.includes('print') ? script.indexOf('print') : script.length)),
  touches: (options) => touching('read', filesAfterScript(options, '-f')),
});

export const jq = program({
  unsafe: '-f -L --from-file --library-path --run-tests',
  isSafe: ({ operands }) =>
    !operands.some((text) => /(?<![.\w])(env|import|include|modulemeta)\b|\$\s*ENV/.test(text ?? '')),
  touches: (options) => touching('read', filesAfterScript(options, '-f --from-file')),
});
