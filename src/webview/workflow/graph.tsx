import { useSignal } from '@preact/signals';
import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { StepProgress } from '../../protocol/progress.ts';
import { type Line, layOut, STEP_GAP } from './layout.ts';
import { Step } from './step.tsx';

export function Graph({ steps }: { steps: readonly StepProgress[] }): JSX.Element {
  const box = useRef<HTMLElement>(null);
  const width = useSignal(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => (width.value = entry?.contentRect.width ?? 0));
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, []);

  const rows = layOut(width.value > 0 ? steps : [], width.value);
  const delivered = new Set(
    steps.filter(({ status }) => status === 'completed' || status === 'partial').map(({ id }) => id),
  );
  return (
    <section class="graph" ref={box} aria-label={l10n.t('Steps')}>
      {rows.map((row, index) => (
        <>
          {index > 0 && <Lines kind="arriving" lines={row.arriving} delivered={delivered} />}
          <div class="steps" style={{ gap: `${STEP_GAP}px`, gridAutoColumns: `${row.stepWidth}px` }}>
            <Lines kind="passing" lines={row.passing} delivered={delivered} />
            {row.steps.map((step) => (
              <Step key={step.id} step={step} />
            ))}
          </div>
        </>
      ))}
    </section>
  );
}

interface LinesProps {
  kind: 'arriving' | 'passing';
  lines: readonly Line[];
  delivered: ReadonlySet<string>;
}

const GAP_HEIGHT = 36;

/** A line is dashed until the step at its start has a result. */
function Lines({ kind, lines, delivered }: LinesProps): JSX.Element {
  const middle = GAP_HEIGHT / 2;
  return (
    <svg class={`lines ${kind}`} height={kind === 'arriving' ? GAP_HEIGHT : '100%'} aria-hidden="true">
      {lines.map(({ source, from, to }) => {
        const look = delivered.has(source) ? 'delivered' : undefined;
        return kind === 'passing' ? (
          <line class={look} x1={from} x2={to} y2="100%" />
        ) : (
          <path class={look} d={`M${from} 0C${from} ${middle + 8} ${to} ${middle - 8} ${to} ${GAP_HEIGHT}`} />
        );
      })}
    </svg>
  );
}
