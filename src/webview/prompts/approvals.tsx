import { useSignal } from '@preact/signals';
import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import { MODEL_ALIASES } from '../../protocol/choices.ts';
import { formatCost, headline } from '../../protocol/format.ts';
import { Button } from '../base/controls.tsx';
import { FileLink } from '../markdown/markdown.tsx';

import { shortPath } from '../run/store.ts';
import { modelLabel } from '../run/wording.ts';
import { Coverage } from './coverage.tsx';
import { type PromptProps, Tick, withTick } from './fields.tsx';

export function Grants({ ask, answer }: PromptProps<'grants'>): JSX.Element {
  const rules = useSignal<string[]>([]);
  const remember = useSignal(false);
  return (
    <>
      <div class="prompt-body">
        <span title={ask.task}>{headline(ask.task, 200)}</span>
        <span class="muted">
          {l10n.t('It cannot ask once it has started, so whatever you leave unticked is refused.')}
        </span>
        {ask.rules.map((rule) => (
          <Tick
            checked={rules.value.includes(rule)}
            onChange={(checked) => (rules.value = withTick(rules.value, rule, checked))}
          >
            <Coverage rule={rule} />
          </Tick>
        ))}
      </div>
      <div class="buttons">
        <Button primary onClick={() => answer({ kind: 'grants', rules: rules.value, remember: remember.value })}>
          {l10n.t('Start')}
        </Button>
        <Tick checked={remember.value} onChange={(checked) => (remember.value = checked)}>
          {l10n.t('Remember for this agent')}
        </Tick>
      </div>
    </>
  );
}

export function Bypass({ ask: { file }, answer }: PromptProps<'bypass'>): JSX.Element {
  return (
    <>
      <div class="prompt-body">
        <span>
          {l10n.t('It could run any command and change any file without asking. Deny rules and hooks still hold.')}
        </span>
        {file && <FileLink path={file}>{shortPath(file)}</FileLink>}
      </div>
      <div class="buttons">
        <Button primary onClick={() => answer({ kind: 'bypass', allow: false })}>
          {l10n.t('Keep Asking')}
        </Button>
        <Button onClick={() => answer({ kind: 'bypass', allow: true })}>
          {l10n.t('Allow Until the File Changes')}
        </Button>
      </div>
    </>
  );
}

export function FanOut({ ask, answer }: PromptProps<'fanOut'>): JSX.Element {
  const model = useSignal('');
  return (
    <>
      <div class="prompt-body">
        {ask.groups.map((group) => (
          <span>
            {group.count} × <strong>{group.agent}</strong>{' '}
            <span class="muted">{modelLabel(model.value || group.model)}</span>
          </span>
        ))}
        <span class="muted">
          {l10n.t('They can cost at most {0}, which is what is left of the budget.', formatCost(ask.maxCostUsd))}
        </span>
      </div>
      <div class="buttons">
        <Button primary onClick={() => answer({ kind: 'fanOut', proceed: true, model: model.value || undefined })}>
          {l10n.t('Start')}
        </Button>
        <Button onClick={() => answer({ kind: 'fanOut', proceed: false })}>{l10n.t('Decline')}</Button>
        <select
          aria-label={l10n.t('Model')}
          value={model.value}
          onChange={(event) => (model.value = event.currentTarget.value)}
        >
          <option value="">{l10n.t('Keep their models')}</option>
          {MODEL_ALIASES.map((alias) => (
            <option value={alias}>{l10n.t('All on {0}', alias)}</option>
          ))}
        </select>
      </div>
    </>
  );
}
