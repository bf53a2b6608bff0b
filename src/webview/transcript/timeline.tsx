import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import { formatCost, formatTokens } from '../../protocol/format.ts';
import { type RunSummary } from '../../protocol/summary.ts';
import type { RunTree } from '../../protocol/tree.ts';
import { RunName } from '../run/card.tsx';
import { Elapsed } from '../run/status.tsx';
import { family, now } from '../run/store.ts';
import { type Span, spansOf, timeAxis } from './time-axis.ts';

const CHARACTERS_PER_TOKEN = 4;

/** The run and its descendants side by side. Time in which none of them worked is left out. */
export function Timeline({ run }: { run: RunTree }): JSX.Element {
  const spans = ({ activeTimes, foreign, updatedAt }: RunSummary): Span[] =>
    spansOf(activeTimes, foreign ? updatedAt : now.value);
  const placeOf = timeAxis(family.value.flatMap(spans));
  const percent = (share: number): string => `${100 * share}%`;
  // What the descendants read and wrote, less the results that came back.
  const held = family.value.slice(1).reduce((sum, member) => sum + member.contextTokens, 0);
  const returned = run.children.reduce((sum, child) => sum + child.result.length, 0) / CHARACTERS_PER_TOKEN;
  return (
    <section class="timeline" aria-label={l10n.t('Timeline')}>
      <div class="lanes">
        {family.value.map((member) => (
          <div key={member.id} class={`lane ${member.color ?? ''}`}>
            <RunName run={member} />
            <div class="track">
              {spans(member).map(([from, to]) => (
                <div
                  class="bar"
                  style={{ left: percent(placeOf(from)), width: percent(placeOf(to) - placeOf(from)) }}
                />
              ))}
            </div>
            <span class="figure">
              <Elapsed run={member} />
            </span>
            <span class="figure wide-only">{l10n.t('{0} context', formatTokens(member.contextTokens))}</span>
            <span class="figure wide-only">{formatCost(member.costUsd)}</span>
          </div>
        ))}
      </div>
      <p class="muted">
        {l10n.t(
          'Delegation kept about {0} tokens out of the context of {1}.',
          formatTokens(Math.max(0, Math.round(held - returned))),
          run.agent,
        )}
      </p>
    </section>
  );
}
