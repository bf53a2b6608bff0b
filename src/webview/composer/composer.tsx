import * as l10n from '@vscode/l10n';
import type { ComponentChildren, JSX } from 'preact';
import { useRef } from 'preact/hooks';
import type { Choices } from '../../protocol/views.ts';
import { Icon, IconButton, isComposing } from '../base/controls.tsx';
import { ask } from '../base/host.ts';
import { control, liveRuns, runId } from '../run/store.ts';
import {
  accept,
  active,
  closeSuggestions,
  Suggestions,
  suggestionKey,
  suggestions,
  updateSuggestions,
} from './completion.tsx';
import { attach, attachImages, attachments, draftError, send, sending, text } from './draft.ts';
import { CommandHint } from './hint.tsx';

interface Props {
  placeholder: string;
  /** Given by the chat, where messages can also mention agents and run commands. */
  choices?: Choices;
  /** The agents that get the message, and the control that chooses them. */
  to?: string[];
  header?: ComponentChildren;
  /** Goes between the toolbar's buttons. */
  children?: ComponentChildren;
}

export function Composer({ placeholder, choices, to, header, children }: Props): JSX.Element {
  const box = useRef<HTMLTextAreaElement>(null);
  const filePicker = useRef<HTMLInputElement>(null);
  const submit = (): void => {
    closeSuggestions();
    void send(choices ?? {}, to);
    box.current?.focus();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (isComposing(event) || !box.current) return;
    if (suggestionKey(box.current, event)) event.preventDefault();
    else if (event.key === 'Enter' && !event.shiftKey) {
      event.preventDefault();
      submit();
    }
  };
  const takeFiles = (event: Event, files: FileList | null | undefined): void => {
    if (!files?.length) return;
    event.preventDefault();
    void attachImages([...files]);
  };
  const attachSelection = async (): Promise<void> => {
    const selection = await ask({ type: 'selection' });
    if (selection) attach(selection.value);
    box.current?.focus();
  };
  const listed = suggestions.value.length > 0;
  const stoppable = liveRuns.value.length > 0 ? runId.value : undefined;
  const empty = !text.value.trim() && attachments.value.length === 0;

  return (
    <div class="composer" onDrop={(event) => takeFiles(event, event.dataTransfer?.files)}>
      <Suggestions onPick={(suggestion) => box.current && accept(box.current, suggestion)} />
      {header}
      <Attached />
      {choices && <CommandHint />}
      <textarea
        ref={box}
        rows={1}
        aria-label={l10n.t('Message')}
        aria-autocomplete="list"
        aria-controls={listed ? 'suggestions' : undefined}
        aria-activedescendant={listed ? `suggestion-${active.value}` : undefined}
        placeholder={placeholder}
        value={text.value}
        onInput={({ currentTarget }) => {
          text.value = currentTarget.value;
          draftError.value = '';
          void updateSuggestions(currentTarget, choices !== undefined);
        }}
        onKeyDown={onKeyDown}
        onBlur={closeSuggestions}
        onClick={closeSuggestions}
        // Spreadsheets put a picture of the cells beside their text, and the text is what was meant.
        onPaste={(event) =>
          event.clipboardData?.getData('text/html') && event.clipboardData.getData('text/plain')
            ? undefined
            : takeFiles(event, event.clipboardData?.files)
        }
      />
      <div class="toolbar">
        <IconButton
          icon="attach"
          label={l10n.t('Attach the selection or open file')}
          onClick={() => void attachSelection()}
        />
        <IconButton icon="file-media" label={l10n.t('Attach an image')} onClick={() => filePicker.current?.click()} />
        <div class="toolbar-middle">{children}</div>
        {stoppable && (
          <IconButton
            icon="stop-circle"
            label={l10n.t('Stop')}
            onClick={() => control({ type: 'stop', runId: stoppable })}
          />
        )}
        <IconButton
          icon={sending.value ? 'loading' : 'arrow-up'}
          label={l10n.t('Send')}
          disabled={empty || sending.value}
          onClick={submit}
        />
      </div>
      <input
        ref={filePicker}
        type="file"
        accept="image/png,image/jpeg,image/gif,image/webp"
        multiple
        hidden
        onChange={(event) => {
          takeFiles(event, event.currentTarget.files);
          event.currentTarget.value = '';
        }}
      />
    </div>
  );
}

function Attached(): JSX.Element {
  return (
    <>
      <div class="chips">
        {attachments.value.map((attachment) => (
          <span class="chip" title={attachment.name}>
            <Icon name={attachment.kind === 'image' ? 'file-media' : 'file'} />
            <span class="clipped">{attachment.name}</span>
            <IconButton
              icon="close"
              label={l10n.t('Remove {0}', attachment.name)}
              onClick={() => (attachments.value = attachments.value.filter((other) => other !== attachment))}
            />
          </span>
        ))}
      </div>
      {draftError.value && (
        <span class="note warning" role="alert">
          <Icon name="warning" />
          <span>{draftError.value}</span>
        </span>
      )}
    </>
  );
}
