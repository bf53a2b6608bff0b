import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import type { Placing, Ranking } from '../../protocol/progress.ts';
import { Button, Facts } from '../base/controls.tsx';
import { Markdown } from '../markdown/markdown.tsx';
import { act, runsById } from '../run/store.ts';
import { modelLabel } from '../run/wording.ts';
import { shortTitle } from './wording.ts';

export function RankingList({ ranking: { ranking, reason } }: { ranking: Ranking }): JSX.Element {
  const [changer, another] = ranking.filter((placing) => changesOf(placing) > 0).flatMap(({ runId }) => runId ?? []);
  return (
    <div class="ranking stack">
      <div class="buttons">
        <h3 class="lead">{l10n.t('Ranking')}</h3>
        {changer && another && (
          <Button onClick={() => act('compareCandidates', { id: changer })}>{l10n.t('Compare')}</Button>
        )}
      </div>
      <Markdown text={reason} />
      <ol>
        {ranking.map((placing, index) => (
          <Candidate key={placing.candidate} placing={placing} place={index + 1} />
        ))}
      </ol>
    </div>
  );
}

function Candidate({ placing, place }: { placing: Placing; place: number }): JSX.Element {
  const run = runsById.value.get(placing.runId ?? '');
  const changed = changesOf(placing);
  const worktree = { id: placing.worktreeOf ?? '' };
  const name = l10n.t('Candidate {0}', placing.candidate);
  const files = changed === 1 ? l10n.t('1 file') : l10n.t('{0} files', changed);
  return (
    <li class="buttons" aria-label={name}>
      <span class="place">{place}</span>
      <div class="lead">
        <strong>{(run && shortTitle(run)) || name}</strong>
        <Facts items={[name, run && modelLabel(run.model), placing.worktreeOf && files]} />
      </div>
      {changed > 0 && (
        <div class="buttons">
          <Button onClick={() => act('reviewChanges', worktree)}>{l10n.t('Review')}</Button>
          <Button primary={place === 1} onClick={() => act('applyChanges', worktree)}>
            {l10n.t('Apply')}
          </Button>
        </div>
      )}
    </li>
  );
}

function changesOf({ runId = '' }: Placing): number {
  return runsById.value.get(runId)?.worktree?.changedFiles?.length ?? 0;
}
