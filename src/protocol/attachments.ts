// How an attachment is written into a message, and recognised there again.
import type { Attachment } from './views.ts';
import type { InputBlock } from './wire.ts';

const ATTACHED = /^<attachment name="(.*)">\n([\s\S]*)\n<\/attachment>$/;

export function attachmentBlock(attachment: Attachment): InputBlock {
  return attachment.kind === 'image'
    ? { type: 'image', source: { type: 'base64', media_type: attachment.mediaType, data: attachment.data } }
    : { type: 'text', text: `<attachment name="${attachment.name}">\n${attachment.text}\n</attachment>` };
}

export function attachmentOf(block: InputBlock): Attachment | undefined {
  if (block.type === 'image' && block.source.type === 'base64') {
    return { kind: 'image', name: '', mediaType: block.source.media_type, data: block.source.data };
  }
  const [, name, text] = (block.type === 'text' && ATTACHED.exec(block.text)) || [];
  return name === undefined || text === undefined ? undefined : { kind: 'text', name, text };
}
