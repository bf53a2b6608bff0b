// What a server sends, as blocks for the model. A block that is not understood is named, and the rest is kept.
import type { InputBlock } from '../../../protocol/wire.ts';
import type { RunContext } from '../../context/run-context.ts';
import { messageOf } from '../../system/errors.ts';
import { recordOf } from '../../system/values.ts';
import { bounded } from '../bounds.ts';
import { imageBlock } from '../media.ts';

const MAX_IMAGES = 4;

/** `fallback` stands for the text when the blocks have none. */
export async function contentOf(
  blocks: unknown,
  context: Pick<RunContext, 'outputDir' | 'signal'>,
  fallback = '',
): Promise<InputBlock[]> {
  const texts: string[] = [];
  const images: InputBlock[] = [];
  for (const block of [blocks ?? []].flat()) {
    const read = await readBlock(block, images.length < MAX_IMAGES, context.signal);
    if (typeof read === 'string') texts.push(read);
    else images.push(read);
  }
  const text = texts.join('\n').trim() || fallback;
  if (!text && images.length > 0) return images;
  return [{ type: 'text', text: bounded(context, text || '(no output)') }, ...images];
}

/** A block's text, or its image. */
async function readBlock(block: unknown, takesImage: boolean, signal: AbortSignal): Promise<string | InputBlock> {
  if (typeof block === 'string') return block;
  const { type, text, name, uri, data, resource } = recordOf(block);
  const held = recordOf(resource);
  if (typeof text === 'string') return text;
  if (type === 'resource_link') return `${String(name)}: ${String(uri)}`;
  if (typeof held.text === 'string') return `${String(held.uri)}:\n${held.text}`;
  const image = type === 'image' ? data : String(held.mimeType).startsWith('image/') && held.blob;
  if (typeof image !== 'string' || !takesImage) return `[Left out: ${String(held.mimeType ?? type)}]`;
  return imageBlock(Buffer.from(image, 'base64'), 'An image', signal).catch(
    (error: unknown) => `[${messageOf(error)}]`,
  );
}
