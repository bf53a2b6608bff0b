// The message being written.
import { signal } from '@preact/signals';
import * as l10n from '@vscode/l10n';
import type { Attachment, Choices } from '../../protocol/views.ts';
import { ask, onHost, stored } from '../base/host.ts';

/** The API scales down anything larger, and refuses images of more than 5 MB once encoded. */
const MAX_IMAGE_SIDE = 1568;
const MAX_PNG_BYTES = 2 ** 20;

export const text = stored('text', '');
// The state is written at every key press, which images would make slow.
export const attachments = stored<readonly Attachment[]>('attachments', [], (all) =>
  all.filter(({ kind }) => kind === 'text'),
);
export const sending = signal(false);
export const draftError = signal('');

onHost((message) => {
  if (message.type === 'refused') draftError.value = message.reason;
  else if (message.type === 'show') draftError.value = '';
});

export function attach(attachment: Attachment): void {
  const others = attachments.value.filter(({ kind, name }) => kind === 'image' || name !== attachment.name);
  attachments.value = [...others, attachment];
  draftError.value = '';
}

export async function attachImages(files: Iterable<File>): Promise<void> {
  for (const file of files) {
    try {
      attach(await imageOf(file));
    } catch {
      draftError.value = l10n.t('{0} is not an image that can be attached. Use PNG, JPEG, GIF or WebP.', file.name);
    }
  }
}

/** Empties the box at once, and puts everything back if the message is not taken. */
export async function send(choices: Choices, to?: string[]): Promise<void> {
  const message = { text: text.value.trim(), attachments: [...attachments.value] };
  if (sending.value || (!message.text && message.attachments.length === 0)) return;
  text.value = '';
  attachments.value = [];
  draftError.value = '';
  sending.value = true;
  if (!(await ask({ type: 'send', ...message, choices, to }))) {
    text.value = [message.text, text.value].filter(Boolean).join('\n');
    attachments.value = [...message.attachments, ...attachments.value];
  }
  sending.value = false;
}

async function imageOf(file: File): Promise<Attachment> {
  const image = await createImageBitmap(file);
  const scale = Math.min(1, MAX_IMAGE_SIDE / Math.max(image.width, image.height));
  const canvas = document.createElement('canvas');
  canvas.width = Math.max(1, image.width * scale);
  canvas.height = Math.max(1, image.height * scale);
  canvas.getContext('2d')?.drawImage(image, 0, 0, canvas.width, canvas.height);
  const png = canvas.toDataURL('image/png');
  const mediaType = png.length > MAX_PNG_BYTES ? 'image/jpeg' : 'image/png';
  const address = mediaType === 'image/png' ? png : onWhite(canvas).toDataURL(mediaType);
  return { kind: 'image', name: file.name, mediaType, data: address.slice(address.indexOf(',') + 1) };
}

/** A JPEG has no transparency, and dark lines would vanish in the black that takes its place. */
function onWhite(canvas: HTMLCanvasElement): HTMLCanvasElement {
  const context = canvas.getContext('2d');
  if (!context) return canvas;
  context.globalCompositeOperation = 'destination-over';
  context.fillStyle = 'white';
  context.fillRect(0, 0, canvas.width, canvas.height);
  return canvas;
}
