import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import { formatCost, formatTokens } from '../../protocol/format.ts';
import { isLive, type RunSummary } from '../../protocol/summary.ts';
import type { RunTree } from '../../protocol/tree.ts';
import { RunName } from '../run/card.tsx';
import { Elapsed } from '../run/status.tsx';
import { family, now } from '../run/store.ts';

const CHARACTERS_PER_TOKEN = 4;

/** The run and its descendants side by side, each from its start to its last event. */
export function Timeline({ run }: { run: RunTree }): JSX.Element {
  const endOf = ({ status, updatedAt }: RunSummary): number =>
    isLive(status) ? Math.max(now.value, updatedAt) : updatedAt;
  const span = Math.max(1, ...family.value.map((member) => endOf(member) - run.startedAt));
  const share = (ms: number): string => `${(100 * ms) / span}%`;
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
              <div
                class="bar"
                style={{
                  marginLeft: share(member.startedAt - run.startedAt),
                  width: share(endOf(member) - member.startedAt),
                }}
              />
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
