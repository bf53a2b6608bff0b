// A block that the API refuses would stay in the history and fail every later request, so each is checked first.
import { once } from 'node:events';
import { extname, join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { imageMeta } from 'image-meta';
import type { InputBlock } from '../../protocol/wire.ts';
import { messageOf, UserError } from '../system/errors.ts';

/** 5 MB in base64. */
const MAX_BYTES = 3_750_000;
/** The API refuses larger images once a request has more than 20, and scales them down in any case. */
const MAX_SIDE = 2000;
/** For the formats that cannot be scaled here. */
const MAX_UNSCALED_SIDE = 8000;
const MAX_PIXELS = 100_000_000;
const MAX_PAGES = 20;
const MEDIA_TYPES = { png: 'image/png', jpg: 'image/jpeg', gif: 'image/gif', webp: 'image/webp' } as const;

export async function imageBlock(bytes: Buffer, name: string): Promise<InputBlock> {
  const { type, width = 0, height = 0 } = measure(bytes);
  const [, mediaType] = Object.entries(MEDIA_TYPES).find(([known]) => known === type) ?? [];
  if (!mediaType) throw new UserError(`${name} is not a valid PNG, JPEG, GIF or WebP image.`);
  const exceeds = (side: number): boolean => bytes.length > MAX_BYTES || Math.max(width, height) > side;
  if (exceeds(MAX_SIDE) && (type === 'png' || type === 'jpg') && width * height <= MAX_PIXELS) {
    const smaller = await scaled(bytes).catch((error: unknown) => {
      throw new UserError(`${name} is too large to send, and cannot be scaled: ${messageOf(error)}`);
    });
    return imageBlock(smaller, name);
  }
  if (exceeds(MAX_UNSCALED_SIDE)) {
    throw new UserError(`${name} is over 3.75 MB or ${MAX_UNSCALED_SIDE} pixels a side. Read a smaller copy.`);
  }
  return { type: 'image', source: { type: 'base64', media_type: mediaType, data: bytes.toString('base64') } };
}

async function scaled(bytes: Buffer): Promise<Buffer> {
  const script = join(import.meta.dirname, `image-worker${extname(import.meta.filename)}`);
  const worker = new Worker(script, { workerData: { bytes, maxSide: MAX_SIDE, maxBytes: MAX_BYTES }, execArgv: [] });
  const [smaller] = (await once(worker, 'message')) as [Uint8Array];
  return Buffer.from(smaller);
}

function measure(bytes: Buffer): Partial<ReturnType<typeof imageMeta>> {
  try {
    return imageMeta(bytes);
  } catch {
    return {};
  }
}

export async function pdfBlocks(bytes: Buffer, name: string, pages = `1-${MAX_PAGES}`): Promise<InputBlock[]> {
  const { PDFDocument } = await import('@cantoo/pdf-lib');
  const [source, count] = await PDFDocument.load(bytes, { password: '' })
    .then((pdf) => [pdf, pdf.getPageCount()] as const)
    .catch(() => {
      throw new UserError(`${name} is not a valid PDF, or needs a password.`);
    });
  const [, from, to = from] = /^\s*(\d+)\s*(?:-\s*(\d+)\s*)?$/.exec(pages) ?? [];
  const [first, last] = [Number(from), Math.min(Number(to), count, Number(from) + MAX_PAGES - 1)];
  if (!(first >= 1 && last >= first)) throw new UserError(`Give pages as 3 or 1-5. ${name} has ${count}.`);

  const part = await PDFDocument.create({ updateMetadata: false });
  const indices = Array.from({ length: last - first + 1 }, (_, index) => first - 1 + index);
  for (const page of await part.copyPages(source, indices)) part.addPage(page);
  const data = Buffer.from(await part.save());
  if (data.length > MAX_BYTES) throw new UserError(`Pages ${first}-${last} are over 3.75 MB. Ask for fewer pages.`);
  return [
    { type: 'text', text: `Pages ${first}-${last} of ${count}.` },
    { type: 'document', source: { type: 'base64', media_type: 'application/pdf', data: data.toString('base64') } },
  ];
}
