// What the user can do with a run, on its card and in its transcript.
import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';

import { hasEnded, isLive, type RunSummary } from '../../protocol/summary.ts';
import { Button, IconButton } from '../base/controls.tsx';
import { Edits, WorktreeChanges } from './changes.tsx';
import { act, control } from './store.ts';

export function LiveActions({ run }: { run: RunSummary }): JSX.Element | null {
  if (!isLive(run.status) || run.foreign) return null;
  const { id: runId, agent, background } = run;
  return (
    <>
      {run.parentId && (
        <IconButton
          icon={background ? 'eye' : 'eye-closed'}
          label={background ? l10n.t('Move {0} to the foreground', agent) : l10n.t('Move {0} to the background', agent)}
          onClick={() => control({ type: 'configure', runId, background: !background })}
        />
      )}
      <IconButton
        icon="stop-circle"
        label={l10n.t('Stop {0}', agent)}
        onClick={() => control({ type: 'stop', runId })}
      />
    </>
  );
}

export function ResumeActions({ run }: { run: RunSummary }): JSX.Element {
  const runId = run.id;
  return (
    <div class="buttons">
      {run.cause === 'budget' ? (
        <Button primary onClick={() => act('extendBudget', run)}>
          {l10n.t('Extend Budget…')}
        </Button>
      ) : (
        <Button primary onClick={() => control({ type: 'resume', runId })}>
          {l10n.t('Resume')}
        </Button>
      )}
      {run.cause === 'api' && <Button onClick={() => act('resumeWithModel', run)}>{l10n.t('Switch Model…')}</Button>}
      {run.kind === 'workflow' && run.status !== 'paused' && (
        <Button
          title={l10n.t('Correct the inputs, and read the workflow file again. Work that is not affected is kept.')}
          onClick={() => act('reviseWorkflow', run)}
        >
          {l10n.t('Resume with Changes…')}
        </Button>
      )}
      {run.cause === 'setup' && <Button onClick={() => act('setUpModel', run)}>{l10n.t('Set Up Model')}</Button>}
      {run.status === 'paused' && <Button onClick={() => control({ type: 'stop', runId })}>{l10n.t('Stop')}</Button>}
    </div>
  );
}

/** Whether Resume would go on with a run that has ended. */
export function isUnfinished({ status, foreign }: RunSummary): boolean {
  return hasEnded(status) && status !== 'completed' && !foreign;
}

/** What an ended or paused run leaves for the user: refused calls to retry, and changes to look at. */
export function Leftovers({ run }: { run: RunSummary }): JSX.Element | null {
  if (isLive(run.status) || run.foreign) return null;
  return (
    <>
      {run.unasked > 0 && (
        <div class="buttons">
          <span class="lead">
            {run.unasked === 1
              ? l10n.t('1 call lacked permission')
              : l10n.t('{0} calls lacked permission', run.unasked)}
          </span>
          <Button onClick={() => control({ type: 'retryInForeground', runId: run.id })}>
            {l10n.t('Retry in Foreground')}
          </Button>
        </div>
      )}
      <WorktreeChanges run={run} />
      <Edits run={run} />
    </>
  );
}
