import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import { attachmentOf } from '../../protocol/attachments.ts';
import type { EventOf } from '../../protocol/events.ts';
import { type InputBlock, textOf } from '../../protocol/wire.ts';
import { Icon } from '../base/controls.tsx';
import { Markdown } from '../markdown/markdown.tsx';
import { Disclosure } from './disclosure.tsx';
import { NoteLine } from './note.tsx';
import { Findings } from './outcome.tsx';
import { resultIn } from './rows.ts';
import { runsById } from './store.ts';
import { senderLabel } from './wording.ts';

export function Message({ id, event }: { id: string; event: EventOf<'message'> }): JSX.Element {
  const { from, content, to } = event;
  if (from === 'child') return <Result id={id} event={event} />;
  if (from === 'hook' || from === 'note') {
    return (
      <NoteLine
        id={id}
        note={{ icon: from === 'hook' ? 'symbol-event' : 'note', text: senderLabel(from), more: textOf(content) }}
      />
    );
  }
  const text = textOf(content.filter((block) => !attachmentOf(block)));
  return (
    <div class={`message from-${from}`}>
      <span class={from === 'user' ? 'unseen' : 'sender'}>{senderLabel(from)}</span>
      {to && (
        <span class="recipients">{l10n.t('To {0}', to.map((each) => runsById.value.get(each)?.agent).join(', '))}</span>
      )}
      {text && (
        <div class="message-text" tabIndex={0}>
          {text}
        </div>
      )}
      <Attachments id={id} blocks={content} />
    </div>
  );
}

export function Attachments({ id, blocks }: { id: string; blocks: readonly InputBlock[] }): JSX.Element {
  return (
    <>
      {blocks.map(attachmentOf).map((attachment, place) => {
        if (attachment?.kind !== 'image') {
          return (
            attachment && (
              <NoteLine id={`${id}.${place}`} note={{ icon: 'attach', text: attachment.name, more: attachment.text }} />
            )
          );
        }
        return (
          <img
            class="picture"
            alt={l10n.t('Attached image')}
            src={`data:${attachment.mediaType};base64,${attachment.data}`}
          />
        );
      })}
    </>
  );
}

/** A result that came as a message. When no reply follows, as after a mention, it is the answer and starts open. */
function Result({ id, event: { delivers, content, quiet } }: { id: string; event: EventOf<'message'> }): JSX.Element {
  const child = runsById.value.get(delivers?.runId ?? '');
  // A child that has since been resumed holds a later result, and then the message's own text is all there is.
  const latest = child?.ends === delivers?.end ? child : undefined;
  const summary = (
    <span class="note">
      <Icon name="reply" />
      <span>{child ? l10n.t('Result of {0}', child.agent) : senderLabel('child')}</span>
    </span>
  );
  return (
    <Disclosure id={id} summary={summary} startsOpen={quiet && child?.status !== 'cancelled'}>
      {() =>
        latest?.findings ? (
          <Findings {...latest} findings={latest.findings} />
        ) : (
          <Markdown text={latest?.result || resultIn(textOf(content))} />
        )
      }
    </Disclosure>
  );
}
