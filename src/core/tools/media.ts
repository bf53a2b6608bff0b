// A block that the API refuses would stay in the history and fail every later request, so each is checked first.
import { imageMeta } from 'image-meta';
import type { InputBlock } from '../../protocol/wire.ts';
import { messageOf, UserError } from '../system/errors.ts';
import { decode } from './decoder.ts';
import type { Pages } from './pdf-worker.ts';

/** 5 MB in base64. */
const MAX_BYTES = 3_750_000;
/** The API refuses larger images once a request has more than 20, and scales them down in any case. */
const MAX_SIDE = 2000;
/** For the formats that cannot be scaled here. */
const MAX_UNSCALED_SIDE = 8000;
const MAX_PIXELS = 100_000_000;
const MAX_PAGES = 20;
const MEDIA_TYPES = { png: 'image/png', jpg: 'image/jpeg', gif: 'image/gif', webp: 'image/webp' } as const;

export async function imageBlock(bytes: Buffer, name: string, signal: AbortSignal): Promise<InputBlock> {
  const { type, width = 0, height = 0 } = measure(bytes);
  const [, mediaType] = Object.entries(MEDIA_TYPES).find(([known]) => known === type) ?? [];
  if (!mediaType) throw new UserError(`${name} is not a valid PNG, JPEG, GIF or WebP image.`);
  const exceeds = (side: number): boolean => bytes.length > MAX_BYTES || Math.max(width, height) > side;
  if (exceeds(MAX_SIDE) && (type === 'png' || type === 'jpg') && width * height <= MAX_PIXELS) {
    const job = { bytes, maxSide: MAX_SIDE, maxBytes: MAX_BYTES };
    const smaller = await decode<Uint8Array>('image-worker', job, signal).catch((error: unknown) => {
      throw new UserError(`${name} is too large to send, and cannot be scaled: ${messageOf(error)}`);
    });
    return imageBlock(Buffer.from(smaller), name, signal);
  }
  if (exceeds(MAX_UNSCALED_SIDE)) {
    throw new UserError(`${name} is over 3.75 MB or ${MAX_UNSCALED_SIDE} pixels a side. Read a smaller copy.`);
  }
  return { type: 'image', source: { type: 'base64', media_type: mediaType, data: bytes.toString('base64') } };
}

function measure(bytes: Buffer): Partial<ReturnType<typeof imageMeta>> {
  try {
    return imageMeta(bytes);
  } catch {
    return {};
  }
}

export async function pdfBlocks(
  bytes: Buffer,
  name: string,
  signal: AbortSignal,
  pages = `1-${MAX_PAGES}`,
): Promise<InputBlock[]> {
  const [, from, to = from] = /^\s*(\d+)\s*(?:-\s*(\d+)\s*)?$/.exec(pages) ?? [];
  const [first, wanted] = [Number(from), Math.min(Number(to), Number(from) + MAX_PAGES - 1)];
  const { count, part } = await decode<Pages>('pdf-worker', { bytes, first, last: wanted }, signal).catch(
    (error: unknown) => {
      const reason = error instanceof UserError ? error.message : 'It is not a valid PDF, or needs a password.';
      throw new UserError(`Cannot open ${name}. ${reason}`);
    },
  );
  if (!part) throw new UserError(`Give pages as 3 or 1-5. ${name} has ${count}.`);
  const last = Math.min(wanted, count);
  if (part.length > MAX_BYTES) throw new UserError(`Pages ${first}-${last} are over 3.75 MB. Ask for fewer pages.`);
  const data = Buffer.from(part).toString('base64');
  return [
    { type: 'text', text: `Pages ${first}-${last} of ${count}.` },
    { type: 'document', source: { type: 'base64', media_type: 'application/pdf', data } },
  ];
}
