import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import { formatCost, formatTokens } from '../../protocol/format.ts';
import { isLive } from '../../protocol/summary.ts';
import { Facts, Icon } from '../base/controls.tsx';
import { onHost } from '../base/host.ts';
import { Composer } from '../composer/composer.tsx';
import { attach, text } from '../composer/draft.ts';
import { RunName } from '../run/card.tsx';
import { Dock } from '../run/dock.tsx';
import { List, liveRows } from '../run/list.tsx';
import { mount } from '../run/mount.tsx';
import { orchestrated, prompts, run, runId, shown } from '../run/store.ts';
import { choices, Pickers } from './pickers.tsx';
import './chat.css';

const rows = liveRows(false);

function Chat(): JSX.Element {
  const working = run.value && isLive(run.value.status) && !orchestrated.value;
  return (
    <>
      {runId.value ? <List key={runId.value} rows={rows} detailed={false} /> : <Welcome />}
      <Dock prompts={prompts.value} />
      {!run.value?.foreign && (
        <Composer
          placeholder={working ? l10n.t('Add to the task or correct it') : l10n.t('Describe a task, or @ an agent')}
          choices={choices.value}
        >
          <Spending />
        </Composer>
      )}
      <div class="pickers">
        {run.value && (orchestrated.value || run.value.foreign) ? <RunName run={run.value} /> : <Pickers />}
      </div>
    </>
  );
}

function Welcome(): JSX.Element {
  if (!shown.value) return <div class="welcome" />;
  return (
    <div class="welcome" tabIndex={0}>
      <Icon name="robot" />
      <h1>{l10n.t('Put agents to work')}</h1>
      {shown.value.problem ? (
        <p role="alert">{shown.value.problem}</p>
      ) : (
        <dl>
          <dt>@</dt>
          <dd>{l10n.t('Start an agent, or attach a file')}</dd>
          <dt>/</dt>
          <dd>{l10n.t('Run a workflow, or list the agents')}</dd>
        </dl>
      )}
    </div>
  );
}

function Spending(): JSX.Element | undefined {
  if (!run.value) return undefined;
  const { total, budgetUsd, contextTokens } = run.value;
  const cost = formatCost(total.costUsd);
  return (
    <Facts
      items={[
        budgetUsd && total.costUsd !== null ? l10n.t('{0} of {1}', cost, formatCost(budgetUsd)) : cost,
        contextTokens > 0 && l10n.t('{0} in context', formatTokens(contextTokens)),
      ]}
    />
  );
}

onHost((message) => {
  if (message.type !== 'compose') return;
  if (message.agent) choices.value = { agent: message.agent };
  if (message.attachment) attach(message.attachment);
  // What the user had typed stays, after the new text, which may be a mention that has to lead.
  if (message.text && !text.value.startsWith(message.text)) {
    text.value = text.value ? `${message.text.trimEnd()} ${text.value}` : message.text;
  }
  document.querySelector('textarea')?.focus();
});

// Focusing the view should put the cursor in the message box, as VS Code's own chat does.
window.addEventListener('focus', () => {
  if (document.activeElement === document.body) document.querySelector('textarea')?.focus();
});

mount(<Chat />);
