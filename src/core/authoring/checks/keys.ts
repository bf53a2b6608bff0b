// Checks of the keys that loading ignored.
import type { Definition } from '../../config/agents/definition.ts';
import { fieldNamed } from '../../config/agents/fields.ts';
import { flawOf } from '../../config/agents/read/entries.ts';
import type { Entry } from '../../config/agents/read/entry.ts';
import { meantField } from '../../config/agents/read/lost-limits.ts';
import { guess, type Problem, problem, safeFix } from '../../config/problem.ts';
import { didYouMean } from '../../system/spelling.ts';

const CLAUDE_CODE_FIELDS = ['observer', 'observerMessage'];
// Other programs restrict their agents with these.
const FOREIGN_LIMIT = /^(permissions?|read[-_]?only|sandbox)$/i;

export function checkUnusedEntries({ unused, used, problems }: Definition): Problem[] {
  const reported = new Set(problems.map(({ start }) => start));
  const lastWithKey = new Map(unused.map((entry) => [entry.key, entry]));
  return unused.flatMap((entry) => {
    const { key, keySpan } = entry;
    if (reported.has(keySpan.start)) return [];
    if (lastWithKey.get(key) !== entry) {
      const fix = safeFix('Remove this one', entry.rewrite({}));
      return problem('warning', 'duplicate-field', keySpan, `\`${key}\` is set again below, which YAML forbids.`, fix);
    }
    return [...flawOf(entry, false), ...checkKey(entry, used)];
  });
}

function checkKey(entry: Entry, used: Definition['used']): Problem[] {
  const { key, keySpan } = entry;
  if (CLAUDE_CODE_FIELDS.includes(key)) return [];
  if (fieldNamed(key)) {
    const message = `A plugin's agent ignores \`${key}\`. To use it, copy the agent to your project.`;
    return [problem('warning', 'plugin-ignores', keySpan, message)];
  }
  const near = meantField(key);
  const meant = near === undefined || used.has(near) ? undefined : near;
  const message = `\`${key}\` is not a field, so it has no effect.`;
  if (meant) return [problem('warning', 'unknown-field', keySpan, message + didYouMean(meant), guess(keySpan, meant))];
  if (!FOREIGN_LIMIT.test(key)) return [problem('info', 'unknown-field', keySpan, message)];
  const advice = 'An agent is limited by `tools`, `disallowedTools` and `permissionMode`.';
  return [problem('warning', 'unknown-field', keySpan, `${message} ${advice}`)];
}
