// Names with a plugin or folders before them, such as `kit:review:security`, and the shorter ways to write them.

import { nearest } from '../system/spelling.ts';

/**
 * The names that a written one can stand for: itself, or else each that ends with it. The folders may be left out.
 * Where it is `usedBy` a part of a plugin, that plugin's own parts come first.
 */
export function namesMeant(written: string, names: Iterable<string>, usedBy = ''): string[] {
  const all = [...names];
  const own = usedBy.includes(':') ? namesMeant(`${usedBy.split(':', 1).join()}:${written}`, all) : [];
  if (own.length > 0) return own;
  if (all.includes(written)) return [written];
  return all.filter((name) => name.endsWith(`:${written}`) || name.replace(/:.*:/, ':') === written);
}

/** The one name that a written one stands for. */
export function fullName(written: string, names: Iterable<string>, usedBy?: string): string | undefined {
  const [name, other] = namesMeant(written, names, usedBy);
  return other === undefined ? name : undefined;
}

/** The shorter ways to write a name that stand for it alone. */
export function shortForms(name: string, names: Iterable<string>, usedBy = ''): string[] {
  if (!name.includes(':')) return [];
  const all = [...names];
  return [shortName(name), name.replace(/:.*:/, ':')].filter((form) => fullName(form, all, usedBy) === name);
}

/** The name that a word is most likely a misspelling of, in full or short. */
export function nearestName(word: string, names: readonly string[]): string | undefined {
  const short = nearest(shortName(word), names.map(shortName));
  return nearest(word, names) ?? names.find((name) => shortName(name) === short);
}

export function shortName(name: string): string {
  return name.slice(name.lastIndexOf(':') + 1);
}
