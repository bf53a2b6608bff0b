import { useSignal } from '@preact/signals';
import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import { Button } from '../base/controls.tsx';
import { Markdown } from '../markdown/markdown.tsx';
import { type PromptProps, TextField } from './fields.tsx';

export function Plan({ ask: { plan }, answer }: PromptProps<'plan'>): JSX.Element {
  const feedback = useSignal('');
  const decline = (): void => answer({ kind: 'plan', feedback: feedback.value });
  // An approval would drop what the user has typed.
  const hasFeedback = feedback.value.trim() !== '';
  return (
    <>
      <div class="prompt-body" tabIndex={0}>
        <Markdown text={plan} />
      </div>
      <div class="buttons">
        <Button primary disabled={hasFeedback} onClick={() => answer({ kind: 'plan', mode: 'default' })}>
          {l10n.t('Approve')}
        </Button>
        <Button disabled={hasFeedback} onClick={() => answer({ kind: 'plan', mode: 'acceptEdits' })}>
          {l10n.t('Approve and Accept Edits')}
        </Button>
      </div>
      <div class="buttons">
        <TextField
          label={l10n.t('Your changes')}
          value={feedback.value}
          onInput={(text) => (feedback.value = text)}
          onEnter={decline}
        />
        <Button onClick={decline}>{l10n.t('Keep Planning')}</Button>
      </div>
    </>
  );
}
