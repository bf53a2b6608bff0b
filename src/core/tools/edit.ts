import * as z from 'zod';
import { UserError } from '../system/errors.ts';
import { lineEndOf } from '../system/text.ts';
import { changeTool } from './change.ts';

export const edit = changeTool({
  name: 'Edit',
  description:
    'Replaces exact text in a file. old_string must occur once, unless replace_all is set. ' +
    "Copy it with its indentation and without Read's line numbers.",
  input: z.object({
    file_path: z.string().min(1),
    old_string: z.string(),
    new_string: z.string(),
    replace_all: z.boolean().optional(),
  }),
  needsRead: 'none',
  file: ({ file_path }) => file_path,
  revise(text, { file_path, old_string, new_string, replace_all }) {
    if (old_string === '' && !text) return new_string;
    if (text === undefined) throw new UserError(`${file_path} does not exist. Write creates a file.`);
    if (old_string === '') throw new UserError('old_string is empty. Give the text to replace.');
    const [plain, wanted] = [withLineFeeds(text), withLineFeeds(old_string)];
    const kept = plain.split(wanted);
    if (kept.length === 1) throw new UserError(`old_string is not in ${file_path}. ${hint(plain, wanted)}`);
    if (!replace_all && plain.includes(wanted, plain.indexOf(wanted) + 1)) {
      const times = Math.max(2, kept.length - 1);
      throw new UserError(`old_string occurs ${times} times in ${file_path}. Add nearby lines, or set replace_all.`);
    }
    return withOwnLineEnds(text, kept, wanted.length).join(new_string.replace(/\r?\n/g, lineEndOf(text)));
  },
});

/** Models see and write only line feeds. */
function withLineFeeds(text: string): string {
  return text.replaceAll('\r\n', '\n');
}

/** The pieces between the matches as the file has them, so that even mixed line ends stay as they are. */
function withOwnLineEnds(text: string, pieces: readonly string[], gap: number): string[] {
  let at = 0;
  const take = (length: number): string => {
    const start = at;
    for (let taken = 0; taken < length; taken++) at += text[at] === '\r' && text[at + 1] === '\n' ? 2 : 1;
    return text.slice(start, at);
  };
  return pieces.map((piece) => {
    const own = take(piece.length);
    take(gap);
    return own;
  });
}

function hint(text: string, wanted: string): string {
  const bare = (words: string): string => words.replace(/\s+/g, '');
  return bare(text).includes(bare(wanted))
    ? 'It is there with other white space: check tabs, spaces and blank lines.'
    : 'Read the file and copy the text exactly.';
}
