import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import { type CommandFact, MAX_FILES } from '../../protocol/facts.ts';
import { changedFilesOf, isLive, type RunSummary } from '../../protocol/summary.ts';
import { Icon } from '../base/controls.tsx';
import { unmasked } from '../markdown/diff-lines.ts';
import { Disclosure } from './disclosure.tsx';
import { shortPath } from './store.ts';

/** What the journal says that a run did, to hold against its report. Failures and refusals show while it is closed. */
export function WhatItDid({ run }: { run: RunSummary }): JSX.Element | null {
  const { commands, refused, hasMore } = run.facts;
  const files = changedFilesOf(run).slice(0, MAX_FILES);
  if (isLive(run.status) || files.length + commands.length + refused.length === 0) return null;
  const failed = commands.filter(({ exitCode }) => exitCode).length;
  const problems = [
    failed > 0 && l10n.t('{0} failed', failed),
    refused.length > 0 && l10n.t('{0} refused', refused.length),
  ]
    .filter(Boolean)
    .join(', ');
  const summary = (
    <>
      <Icon name={problems ? 'warning' : 'checklist'} class={problems ? 'problem' : undefined} />
      <span class="clipped" title={l10n.t('What it did')}>
        {problems || l10n.t('What it did')}
      </span>
    </>
  );
  return (
    <Disclosure id={`${run.id}.facts`} summary={summary}>
      {() => (
        <ul class="run-facts">
          {files.map((path) => (
            <Line icon="edit" text={shortPath(path)} remark={l10n.t('changed')} />
          ))}
          {commands.map((fact) => (
            <Line icon={iconOf(fact)} text={fact.command} remark={endingOf(fact)} isProblem={Boolean(fact.exitCode)} />
          ))}
          {refused.map(({ call, rules }) => (
            <Line
              icon="circle-slash"
              text={call}
              remark={rules.length > 0 ? l10n.t('refused; {0} would allow it', rules.join(', ')) : l10n.t('refused')}
              isProblem
            />
          ))}
          {(hasMore || changedFilesOf(run).length > MAX_FILES) && <li>{l10n.t('The transcript has more.')}</li>}
        </ul>
      )}
    </Disclosure>
  );
}

function Line(props: { icon: string; text: string; remark: string; isProblem?: boolean }): JSX.Element {
  return (
    <li>
      <Icon name={props.icon} class={props.isProblem ? 'problem' : undefined} />
      <span class="run-fact">
        <code class="clipped" title={unmasked(props.text)}>
          {unmasked(props.text)}
        </code>{' '}
        <span>{unmasked(props.remark)}</span>
      </span>
    </li>
  );
}

function iconOf({ exitCode }: CommandFact): string {
  return exitCode === null ? 'terminal' : exitCode === 0 ? 'check' : 'error';
}

function endingOf({ exitCode }: CommandFact): string {
  return exitCode === null ? l10n.t('no exit code') : l10n.t('exit code {0}', exitCode);
}

/** For the line of figures under a run's name. A run that wanted no sandbox says nothing. */
export function sandboxMark({ sandboxed }: RunSummary): JSX.Element | undefined {
  if (sandboxed === undefined) return undefined;
  const title = sandboxed
    ? l10n.t('Its commands run in a sandbox, unless you or a rule let one out.')
    : l10n.t('This machine has no sandbox, so its commands need approval.');
  return <span title={title}>{sandboxed ? l10n.t('Sandboxed') : l10n.t('Not sandboxed')}</span>;
}
