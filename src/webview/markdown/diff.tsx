import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { diffLines, unmasked } from './diff-lines.ts';

export function Diff({ patch }: { patch: string }): JSX.Element {
  return useMemo(
    () => (
      <pre class="diff" tabIndex={0}>
        {diffLines(patch).map(({ kind, text }) => (
          <span class={kind}>{unmasked(text)}</span>
        ))}
      </pre>
    ),
    [patch],
  );
}
