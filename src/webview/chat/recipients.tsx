// Who gets the next message while agents are at work.
import { computed, signal } from '@preact/signals';
import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import { headline } from '../../protocol/format.ts';
import { hasEnded, mentionedAtWork } from '../../protocol/summary.ts';
import { run } from '../run/store.ts';

interface Option {
  readonly label: string;
  /** Empty for the main agent. */
  readonly ids: string[];
}

/** The first is the default: the agents that the user mentioned, or else the main agent. */
const options = computed((): Option[] => {
  const chat = run.value;
  const atWork = chat?.kind === 'chat' && !chat.foreign ? chat.children.filter(({ status }) => !hasEnded(status)) : [];
  if (!chat || atWork.length === 0) return [];
  const mentioned = mentionedAtWork(atWork);
  const one = ({ id, agent, title }: (typeof atWork)[number]): Option => ({
    label: `${agent}: ${headline(title, 40)}`,
    ids: [id],
  });
  const all = { label: mentioned.map(({ agent }) => agent).join(', '), ids: mentioned.map(({ id }) => id) };
  return [
    ...(mentioned.length > 1 ? [all] : []),
    ...mentioned.map(one),
    { label: chat.agent, ids: [] },
    ...atWork.filter(({ direct }) => !direct).map(one),
  ];
});

const chosen = signal<string>();
const current = computed(() => options.value.find(({ ids }) => ids.join() === chosen.value) ?? options.value[0]);
export const recipients = computed(() => current.value?.ids);

// A choice lasts until the user mentions another agent, opens another chat, or all agents have ended.
const occasion = computed(() => options.value.length > 0 && run.value?.children.findLast(({ direct }) => direct)?.id);
occasion.subscribe(() => (chosen.value = undefined));

export function Recipients(): JSX.Element | null {
  if (!current.value) return null;
  return (
    <label class="recipient">
      <span>{l10n.t('To')}</span>
      <select value={current.value.ids.join()} onChange={(event) => (chosen.value = event.currentTarget.value)}>
        {options.value.map(({ label, ids }) => (
          <option key={ids.join()} value={ids.join()}>
            {label}
          </option>
        ))}
      </select>
    </label>
  );
}
