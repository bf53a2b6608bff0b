// The files that a message names as `@path` or `@"a path"`.
import { type Stats, statSync } from 'node:fs';
import { basename, extname, resolve } from 'node:path';
import { distance } from 'fastest-levenshtein';
import { attempt } from '../../core/system/errors.ts';

const MAX_SLIPS = 2;
const MENTION = /(?<=^|[\s(])@(?:"([^"\n]{1,1000})"|(\S{0,1000}[^\s.,;:!?)]))/g;
const CODE = /```[\s\S]*?(?:```|$)|`[^`\n]*`/g;
/** What may follow a path with no space: line numbers, a possessive, or words of a script such as Korean. */
const SUFFIX =
  /(?:[:#]L?\d+(?:[-:]L?\d+)?)?(?:['’]s|(?<=\w)[\p{sc=Hangul}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}。、]+)?$/u;

export interface FileMentions {
  readonly files: string[];
  /** The first mention that is plainly meant as a file of the project, and is none. */
  readonly missing?: { readonly name: string; readonly meant: string | undefined };
}

/** Any other `@word`, such as `@types/node` or `@app.route`, is just text. So is all that stands in backticks. */
export async function fileMentions(
  root: string,
  text: string,
  agents: readonly string[],
  listFiles: () => Promise<readonly string[]>,
): Promise<FileMentions> {
  // A word after an @ can be anything, such as too long for a path.
  const stat = (name: string): Stats | undefined => attempt(() => statSync(resolve(root, name)));
  const words = Array.from(text.replace(CODE, ' ').matchAll(MENTION), ([, quoted, plain = '']) => quoted ?? plain);
  const names = words.map((word) => (stat(word) ? word : word.replace(SUFFIX, '')));
  const paths = [...new Set(names)].filter((name) => !agents.includes(name.replace(/ \(agent\)$/, '')));
  const files = paths.filter((name) => stat(name)?.isFile());
  const unknown = paths.filter((name) => /[./]/.test(name) && !stat(name));
  if (unknown.length === 0) return { files };

  const known = await listFiles();
  const extensions = new Set(known.map((path) => extname(path)).filter(Boolean));
  const name = unknown.find((each) => extensions.has(extname(each)) || stat(each.split('/')[0] ?? '')?.isDirectory());
  if (name === undefined) return { files };
  return {
    files,
    missing: {
      name,
      meant:
        known.find((path) => basename(path) === basename(name)) ??
        known.find((path) => distance(path, name) <= MAX_SLIPS),
    },
  };
}
