import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import type { ModelSource } from '../../protocol/events.ts';
import { isLive, isTestable } from '../../protocol/summary.ts';
import type { RunTree } from '../../protocol/tree.ts';
import { Facts, IconButton, Link, onShortcut } from '../base/controls.tsx';
import { stored, tell } from '../base/host.ts';
import { Composer } from '../composer/composer.tsx';
import { LiveActions } from '../run/actions.tsx';
import { Dock } from '../run/dock.tsx';
import { sandboxMark } from '../run/facts.tsx';
import { List } from '../run/list.tsx';
import { mount } from '../run/mount.tsx';
import { Elapsed, StatusIcon } from '../run/status.tsx';
import { act, orchestrated, shown, run as shownRun } from '../run/store.ts';
import { modelLabel, spendFacts, statusLabel, titleOf } from '../run/wording.ts';
import { Find, found, openFind, rows } from './find.tsx';
import { exportMarkdown } from './markdown-export.ts';
import { Timeline } from './timeline.tsx';
import './transcript.css';

const showsTimeline = stored('timeline', true);

function Transcript(): JSX.Element | undefined {
  const run = shownRun.value;
  if (!run) return shown.value?.problem ? <p role="alert">{shown.value.problem}</p> : undefined;
  const takesMessages = !run.foreign && !orchestrated.value && !run.test;
  return (
    <>
      <Header run={run} />
      {showsTimeline.value && run.children.length > 0 && <Timeline run={run} />}
      <Find />
      <List rows={rows} detailed found={found.value} />
      <Dock />
      {takesMessages && (
        <Composer
          placeholder={
            isLive(run.status) ? l10n.t('Steer {0}', run.agent) : l10n.t('Resume {0} with a message', run.agent)
          }
        />
      )}
    </>
  );
}

function Header({ run }: { run: RunTree }): JSX.Element {
  const { parentId } = run;
  return (
    <header class="heading">
      <div class="card-head">
        <h1 class="run-name" title={run.title}>
          <StatusIcon status={run.status} />
          <strong>{run.agent}</strong> <span class="clipped">{titleOf(run)}</span>
        </h1>
        <LiveActions run={run} />
        {run.kind === 'workflow' && (
          <IconButton
            icon="type-hierarchy"
            label={l10n.t('Open the workflow')}
            onClick={() => act('openWorkflowRun', run)}
          />
        )}
        {run.children.length > 0 && (
          <IconButton
            icon="graph-left"
            label={l10n.t('Timeline')}
            pressed={showsTimeline.value}
            onClick={() => (showsTimeline.value = !showsTimeline.value)}
          />
        )}
        {isTestable(run) && (
          <IconButton icon="beaker" label={l10n.t('Save as Test')} onClick={() => act('saveAsTest', run)} />
        )}
        <IconButton icon="search" label={l10n.t('Find')} onClick={openFind} />
        <IconButton
          icon="export"
          label={l10n.t('Export to Markdown')}
          onClick={() => tell({ type: 'export', markdown: exportMarkdown(run, rows.value) })}
        />
      </div>
      <Facts
        items={[
          statusLabel(run.status),
          run.foreign && l10n.t('Claude Code, read-only'),
          run.model && (run.foreign ? modelLabel(run.model) : modelAndSource(modelLabel(run.model), run.modelSource)),
          sandboxMark(run),
          <Elapsed run={run} />,
          ...spendFacts(run.total),
          parentId && <Link onClick={() => act('openTranscript', { id: parentId })}>{l10n.t('Open parent')}</Link>,
        ]}
      />
    </header>
  );
}

function modelAndSource(model: string, source: ModelSource): string {
  return {
    environment: l10n.t('{0}, set by CLAUDE_CODE_SUBAGENT_MODEL', model),
    call: l10n.t('{0}, set by the call', model),
    agent: l10n.t('{0}, set by the agent', model),
    parent: l10n.t('{0}, inherited', model),
    user: l10n.t('{0}, set by you', model),
    default: model,
  }[source];
}

onShortcut('F', openFind);
mount(<Transcript />);
