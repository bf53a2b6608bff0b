import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import type { Placing, Ranking } from '../../protocol/progress.ts';
import { Button, Facts } from '../base/controls.tsx';
import { Markdown } from '../markdown/markdown.tsx';
import { WorktreeButtons, worktreeLabel } from '../run/changes.tsx';
import { act, changeStates, runsById } from '../run/store.ts';
import { modelLabel } from '../run/wording.ts';
import { shortTitle } from './wording.ts';
import './ranking.css';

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
  const status = run && changeStates.value[run.id]?.worktree?.status;
  const name = l10n.t('Candidate {0}', placing.candidate);
  const files = changed === 1 ? l10n.t('1 file') : l10n.t('{0} files', changed);
  return (
    <li class="buttons" aria-label={name}>
      <span class="place">{place}</span>
      <div class="lead">
        <strong>{(run && shortTitle(run)) || name}</strong>
        <Facts
          items={[
            name,
            run && modelLabel(run.model),
            placing.worktreeOf && files,
            run && status !== 'kept' && worktreeLabel(run),
          ]}
        />
      </div>
      <div class="buttons">{run && <WorktreeButtons run={run} primary={place === 1} />}</div>
    </li>
  );
}

function changesOf({ runId = '' }: Placing): number {
  return runsById.value.get(runId)?.worktree?.changedFiles?.length ?? 0;
}
