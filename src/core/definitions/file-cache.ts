import { readFileSync, type Stats, statSync } from 'node:fs';
import { codeOf, messageOf } from '../errors.ts';

const MAX_FILE_BYTES = 1_000_000;

/** A file's text, with any byte order mark, or why there is none. */
export type Content = { readonly text: string; readonly fault?: undefined } | { readonly fault: string };

/** Remembers what was made of each file, so that asking again about an unchanged one costs one `stat`. */
export function fileCache<Result>(): (path: string, variant: string, make: (content: Content) => Result) => Result {
  const known = new Map<string, { readonly stamp: string; readonly result: Result }>();
  return (path, variant, make) => {
    let stamp: string;
    let content: Content;
    const key = `${variant} ${path}`;
    try {
      const stats = statSync(path);
      stamp = `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
      const earlier = known.get(key);
      if (earlier?.stamp === stamp) return earlier.result;
      content = contentOf(path, stats);
    } catch (error) {
      const why = codeOf(error) === 'ENOENT' ? 'it is gone, or a link that leads nowhere' : messageOf(error);
      return make({ fault: `The file cannot be read: ${why}.` });
    }
    const result = make(content);
    known.set(key, { stamp, result });
    return result;
  };
}

function contentOf(path: string, stats: Stats): Content {
  if (!stats.isFile()) return { fault: 'It is not a regular file.' };
  if (stats.size > MAX_FILE_BYTES)
    return { fault: 'The file is larger than 1 MB. Move reference text to other files.' };
  return { text: readFileSync(path, 'utf8') };
}
