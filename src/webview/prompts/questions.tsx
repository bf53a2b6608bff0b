import { useSignal } from '@preact/signals';
import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import { useId } from 'preact/hooks';
import { Button } from '../base/controls.tsx';
import { type PromptProps, TextField, Tick, withTick } from './fields.tsx';

export function Questions({ ask: { questions }, answer }: PromptProps<'questions'>): JSX.Element {
  const id = useId();
  const replies = useSignal(questions.map(() => ({ labels: [] as string[], words: '' })));
  const answers = replies.value.map(({ labels, words }) => (words.trim() ? [...labels, words.trim()] : labels));
  const complete = answers.every((given) => given.length > 0);
  const submit = (): void => (complete ? answer({ kind: 'questions', answers }) : undefined);
  return (
    <>
      <div class="prompt-body">
        {questions.map(({ question, options, multiSelect }, place) => {
          const { labels = [], words = '' } = replies.value[place] ?? {};
          const reply = (changed: { labels: string[]; words: string }): void => {
            replies.value = replies.value.with(place, changed);
          };
          return (
            <fieldset class="stack">
              <legend>{question}</legend>
              {options.map(({ label, description }) => (
                <Tick
                  group={multiSelect ? undefined : `${id}-${place}`}
                  checked={labels.includes(label)}
                  onChange={(checked) =>
                    reply(
                      multiSelect
                        ? { labels: withTick(labels, label, checked), words }
                        : { labels: [label], words: '' },
                    )
                  }
                >
                  {label} <span class="muted">{description}</span>
                </Tick>
              ))}
              <TextField
                label={l10n.t('Your own answer')}
                value={words}
                onInput={(text) => reply({ labels: multiSelect ? labels : [], words: text })}
                onEnter={submit}
              />
            </fieldset>
          );
        })}
      </div>
      <div class="buttons">
        <Button primary disabled={!complete} onClick={submit}>
          {l10n.t('Answer')}
        </Button>
      </div>
    </>
  );
}
