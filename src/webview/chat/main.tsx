import { effect } from '@preact/signals';
import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import { formatCost, formatTokens } from '../../protocol/format.ts';
import { isLive } from '../../protocol/summary.ts';
import { Facts, Icon } from '../base/controls.tsx';
import { onHost, tell } from '../base/host.ts';
import { Composer } from '../composer/composer.tsx';
import { attach, attachments, text } from '../composer/draft.ts';
import { RunName } from '../run/card.tsx';
import { Dock } from '../run/dock.tsx';
import { List, liveRows } from '../run/list.tsx';
import { mount } from '../run/mount.tsx';
import { StatusIcon } from '../run/status.tsx';
import { act, orchestrated, prompts, run, runId, shown } from '../run/store.ts';
import { choices, Pickers } from './pickers.tsx';
import { Recipients, recipients } from './recipients.tsx';
import './chat.css';

const rows = liveRows(false);

function Chat(): JSX.Element {
  return (
    <>
      {runId.value ? <List key={runId.value} rows={rows} detailed={false} /> : <Welcome />}
      <Elsewhere />
      <Dock />
      {!run.value?.foreign && (
        <Composer placeholder={placeholder()} header={<Recipients />} to={recipients.value} choices={choices.value}>
          <Spending />
        </Composer>
      )}
      <div class="pickers">
        {run.value && (orchestrated.value || run.value.foreign) ? <RunName run={run.value} /> : <Pickers />}
      </div>
    </>
  );
}

function placeholder(): string {
  const isWorking = run.value !== undefined && isLive(run.value.status);
  if (orchestrated.value)
    return isWorking ? l10n.t('When it has ended, go on from its result') : l10n.t('Go on from this result');
  return isWorking || recipients.value?.length
    ? l10n.t('Add to the task or correct it')
    : l10n.t('Describe a task, or @ an agent');
}

/** Another conversation's request is answered there, where the user can see what led to it. */
function Elsewhere(): JSX.Element | undefined {
  const others = prompts.value.filter(({ conversation }) => conversation.id !== runId.value);
  const conversations = new Map(others.map(({ conversation }) => [conversation.id, conversation]));
  if (!shown.value || conversations.size === 0) return undefined;
  return (
    <div class="elsewhere">
      {[...conversations.values()].map((conversation) => (
        <button
          key={conversation.id}
          type="button"
          class="run-name"
          title={conversation.title}
          onClick={() => act('openChat', conversation)}
        >
          <StatusIcon status="waiting" />
          <strong>{l10n.t('Waiting in')}</strong> <span class="clipped">{conversation.title}</span>
          <Icon name="arrow-right" />
        </button>
      ))}
    </div>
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
          <dd>{l10n.t('Run a command or a workflow')}</dd>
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

// The extension keeps a copy of the draft, for when the chat moves between the side bar and a tab.
effect(() => shown.value && tell({ type: 'draft', draft: { text: text.value, choices: choices.value } }));
effect(() => shown.value && tell({ type: 'draft', draft: { attachments: attachments.value } }));
onHost((message) => {
  if (message.type !== 'draft') return;
  text.value = message.draft.text ?? '';
  attachments.value = message.draft.attachments ?? [];
  choices.value = message.draft.choices ?? {};
});

// Focusing the view should put the cursor in the message box, as VS Code's own chat does.
window.addEventListener('focus', () => {
  if (document.activeElement === document.body) document.querySelector('textarea')?.focus();
});

mount(<Chat />);
