import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { diffBlocks, unmasked } from './diff-lines.ts';

export function Diff({ patch }: { patch: string }): JSX.Element {
  return useMemo(
    () => (
      <pre class="diff" tabIndex={0}>
        {diffBlocks(patch).map(({ kind, lines }) => (
          <span class={kind}>{unmasked(lines.join('\n'))}</span>
        ))}
      </pre>
    ),
    [patch],
  );
}
