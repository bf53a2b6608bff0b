import { useSignal } from '@preact/signals';
import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { headline } from '../../protocol/format.ts';
import type { Answer } from '../../protocol/prompts.ts';
import type { TitledPrompt } from '../../protocol/views.ts';
import { Icon, IconButton, Link } from '../base/controls.tsx';
import { act, control, runId } from '../run/store.ts';
import { titleOf } from '../run/wording.ts';
import { Bypass, FanOut, Grants } from './approvals.tsx';
import { Permission } from './permission.tsx';
import { Plan } from './plan.tsx';
import { Questions } from './questions.tsx';

/** A click that was meant for the prompt before must not answer one that the user has not read. */
const READING_MS = 400;

/** The waiting prompts, one at a time. */
export function Prompts({ prompts }: { prompts: readonly TitledPrompt[] }): JSX.Element | null {
  const chosen = useSignal<string>();
  const place = Math.max(
    0,
    prompts.findIndex(({ id }) => id === chosen.value),
  );
  const prompt = prompts[place];
  if (!prompt) return null;
  const step = (by: number): void => {
    chosen.value = prompts.at((place + by) % prompts.length)?.id;
  };
  return (
    <section class="prompt" aria-label={l10n.t('Waiting for you')}>
      <div
        class="prompt-chain"
        hidden={prompts.length === 1 && prompt.chain.length === 1 && prompt.runId === runId.value}
      >
        <span class="asker">
          <Link title={l10n.t('Open the transcript')} onClick={() => act('openTranscript', { id: prompt.runId })}>
            {prompt.chain.join(' › ')}
          </Link>
          <span class="muted" hidden={prompt.kind === 'grants'}>
            {headline(titleOf({ agent: prompt.chain.at(-1) ?? '', title: prompt.title }), 60)}
          </span>
        </span>
        {prompts.length > 1 && (
          <>
            <IconButton icon="chevron-left" label={l10n.t('Previous request')} onClick={() => step(-1)} />
            {l10n.t('{0} of {1}', place + 1, prompts.length)}
            <IconButton icon="chevron-right" label={l10n.t('Next request')} onClick={() => step(1)} />
          </>
        )}
      </div>
      {/* Each stays mounted, so that paging loses nothing typed or ticked. */}
      {prompts.map((each) => (
        <Form key={each.id} prompt={each} shown={each === prompt} />
      ))}
    </section>
  );
}

function Form({ prompt, shown }: { prompt: TitledPrompt; shown: boolean }): JSX.Element {
  const armed = useSignal(false);
  useEffect(() => {
    armed.value = false;
    const timer = setTimeout(() => (armed.value = shown), READING_MS);
    return () => clearTimeout(timer);
  }, [shown]);
  const answer = (given: Answer): void => {
    control({ type: 'answer', runId: prompt.runId, promptId: prompt.id, answer: given });
    document.querySelector('textarea')?.focus();
  };
  const [icon, title, body] = partsOf(prompt, answer);
  return (
    <fieldset class="prompt-form" hidden={!shown} disabled={!armed.value} aria-label={title}>
      <div class="prompt-title" role="alert">
        <Icon name={icon} />
        <strong>{title}</strong>
      </div>
      {body}
    </fieldset>
  );
}

function partsOf(
  prompt: TitledPrompt,
  answer: (given: Answer) => void,
): [icon: string, title: string, body: JSX.Element] {
  const agent = prompt.chain.at(-1) ?? '';
  switch (prompt.kind) {
    case 'permission':
      return [
        'shield',
        l10n.t('{0} wants to use {1}', agent, prompt.tool),
        <Permission prompt={prompt} answer={answer} />,
      ];
    case 'grants':
      return ['shield', l10n.t('What may {0} do without asking?', agent), <Grants ask={prompt} answer={answer} />];
    case 'bypass':
      return [
        'warning',
        l10n.t('{0} wants to bypass permissions', prompt.agent),
        <Bypass ask={prompt} answer={answer} />,
      ];
    case 'questions':
      return ['question', l10n.t('{0} has a question', agent), <Questions ask={prompt} answer={answer} />];
    case 'plan':
      return ['checklist', l10n.t('Approve the plan?'), <Plan ask={prompt} answer={answer} />];
    case 'fanOut': {
      const count = prompt.groups.reduce((sum, group) => sum + group.count, 0);
      return ['type-hierarchy-sub', l10n.t('Start {0} agents?', count), <FanOut ask={prompt} answer={answer} />];
    }
  }
}
