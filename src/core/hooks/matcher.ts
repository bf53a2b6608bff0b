const PLAIN_NAMES = /^[\p{L}\p{N}_\- |,]+$/u;

/** Gives a matcher as a test of a name, or undefined when it is an invalid regular expression. */
export function compileMatcher(matcher = ''): ((name: string) => boolean) | undefined {
  if (['', '*'].includes(matcher.trim())) return () => true;
  if (PLAIN_NAMES.test(matcher)) {
    // A guard for `bash` that never fired would be worse than one that fires for `Bash`.
    const names = matcher.split(/[|,]/).map((name) => name.trim().toLowerCase());
    return (name) => names.includes(name.toLowerCase());
  }
  try {
    const pattern = new RegExp(matcher);
    return (name) => pattern.test(name);
  } catch {
    return undefined;
  }
}
