// How runs and their events are put into words, for the screen, the search and the export alike.
import * as l10n from '@vscode/l10n';
import type { EventOf, Outcome, RunStatus } from '../../protocol/events.ts';
import { formatCost, formatDuration, formatTokens } from '../../protocol/format.ts';
import type { RunSummary } from '../../protocol/summary.ts';
import { promptTokens, type Spend, totalTokens } from '../../protocol/usage.ts';
import type { NoteEvent, RequestRow } from './rows.ts';

export interface Note {
  readonly icon: string;
  readonly text: string;
  /** Shown on demand. */
  readonly more?: string;
  readonly warning?: boolean;
}

export function statusLabel(status: RunStatus): string {
  return {
    queued: l10n.t('Queued'),
    running: l10n.t('Running'),
    waiting: l10n.t('Waiting for you'),
    paused: l10n.t('Paused'),
    completed: l10n.t('Completed'),
    partial: l10n.t('Partial'),
    failed: l10n.t('Failed'),
    cancelled: l10n.t('Stopped'),
  }[status];
}

/** Why a run did not complete, where that says more than its status. */
export function reasonOf({ reason }: Pick<Outcome, 'reason'>): string | undefined {
  // Run ids are for the command line.
  return reason === 'Stopped.' ? undefined : reason?.replace(/ \([0-9a-f]{10}-\d+\)/, '');
}

/** A run's title to follow its agent's name, with which a workflow's title begins. */
export function titleOf({ agent, title }: Pick<RunSummary, 'agent' | 'title'>): string {
  return title.startsWith(`${agent}: `) ? title.slice(agent.length + 2) : title;
}

export function cutOffNote(): Note {
  return { icon: 'debug-disconnect', text: l10n.t('Cut off. The model does not see this reply again.') };
}

export function senderLabel(from: EventOf<'message'>['from']): string {
  return {
    user: l10n.t('You'),
    parent: l10n.t('Task'),
    child: l10n.t('Result of a subagent'),
    hook: l10n.t('Message from a hook'),
    note: l10n.t('Note to the model'),
  }[from];
}

export function modelLabel(id: string): string {
  return id.replace(/^claude-/, '');
}

export function spendFacts({ usage, costUsd }: Spend): string[] {
  const tokens = totalTokens(usage);
  return tokens === 0 ? [] : [`${l10n.t('{0} tokens', formatTokens(tokens))} · ${formatCost(costUsd)}`];
}

export function requestFacts({ event, reply }: RequestRow): string[] {
  if (!reply) return [modelLabel(event.model)];
  const { usage } = reply;
  const [sent, cached, received] = [promptTokens(usage), usage.cacheReadTokens, usage.outputTokens].map(formatTokens);
  return [
    modelLabel(event.model),
    l10n.t('{0} in ({1} cached), {2} out', `${sent}`, `${cached}`, `${received}`),
    formatCost(reply.costUsd),
  ];
}

export function json(value: unknown): string {
  return JSON.stringify(value, null, 2) ?? '';
}

export function noteOf(event: NoteEvent): Note {
  switch (event.type) {
    case 'prepared': {
      const tools = l10n.t('Tools: {0}', event.tools.map((tool) => tool.name).join(', '));
      return { icon: 'book', text: l10n.t('System prompt and tools'), more: [...event.system, tools].join('\n\n') };
    }
    case 'permission':
      if (event.decision === 'allow') return { icon: 'unlock', text: event.reason };
      return { icon: 'lock', text: refusalText(event), warning: true };
    case 'granted':
      return { icon: 'unlock', text: l10n.t('Granted: {0}', event.rules.join(', ') || l10n.t('nothing')) };
    case 'hook':
      return hookNote(event);
    case 'retry':
      return {
        icon: 'sync',
        text: l10n.t('Retry {0} after {1}: {2}', event.attempt, formatDuration(event.delayMs), event.reason),
      };
    case 'spent':
      return { icon: 'credit-card', text: [event.purpose, ...spendFacts(event)].join(' · ') };
    case 'compacted':
      return {
        icon: 'fold',
        text: l10n.t('Summarised {0} tokens of history', formatTokens(event.tokensBefore)),
        more: event.summary,
      };
    case 'thinking_dropped':
      return { icon: 'info', text: l10n.t('Earlier thinking is no longer sent to the model') };
    case 'media_dropped':
      return {
        icon: 'warning',
        text: l10n.t('An image or PDF is no longer sent to the model'),
        more: event.reason,
        warning: true,
      };
    case 'notice':
      return { icon: event.level, text: event.text, warning: event.level === 'warning' };
    case 'configured':
      return { icon: 'settings', text: changesOf(event).join(' · ') };
    case 'step':
      return { icon: 'check', text: l10n.t('Step {0}', event.key), more: json(event.value) };
  }
}

/** The journal holds a refusal as the model was told it. */
function refusalText({ by, reason }: EventOf<'permission'>): string {
  if (by !== 'user')
    return l10n.t('Refused: {0}', reason.replace(/ Go on without it.*/, '').replace('The user can', 'You can'));
  const why = /^[^:]*: (.*)/s.exec(reason)?.[1];
  return why ? l10n.t('You refused: {0}', why) : l10n.t('You refused this');
}

function hookNote({ event, hook, verdict, message, durationMs }: EventOf<'hook'>): Note {
  const text = {
    pass: l10n.t('{0} hook passed', event),
    allow: l10n.t('{0} hook allowed it', event),
    ask: l10n.t('{0} hook asked for approval', event),
    block: l10n.t('{0} hook blocked it', event),
    error: l10n.t('{0} hook failed', event),
  }[verdict];
  return {
    icon: 'symbol-event',
    text: message ? `${text}: ${message}` : text,
    more: `${hook}\n${l10n.t('Took {0} ms', Math.round(durationMs))}`,
    warning: verdict === 'block' || verdict === 'error',
  };
}

function changesOf({ title, provider, model, mode, background, budgetUsd }: EventOf<'configured'>): string[] {
  return [
    title !== undefined && l10n.t('Renamed to {0}', title),
    provider !== undefined && l10n.t('Runs on {0}', provider.id),
    model !== undefined && l10n.t('Model set to {0}', modelLabel(model)),
    mode !== undefined && l10n.t('Permission mode set to {0}', mode),
    background !== undefined && (background ? l10n.t('Moved to the background') : l10n.t('Moved to the foreground')),
    budgetUsd !== undefined && l10n.t('Budget set to {0}', formatCost(budgetUsd)),
  ].filter((change) => change !== false);
}
