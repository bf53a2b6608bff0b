// Scales an image in a thread of its own, since that takes seconds. The thread runs this same file.
import { once } from 'node:events';
import { parentPort, Worker, workerData } from 'node:worker_threads';

export interface Scaling {
  readonly bytes: Uint8Array;
  readonly maxSide: number;
  readonly maxBytes: number;
}

/** Gives a PNG, or a JPEG where that would be too large. Throws when the image is no valid PNG or JPEG. */
export async function scaleImage(scaling: Scaling): Promise<Buffer> {
  const worker = new Worker(new URL(import.meta.url), { workerData: { scaling }, execArgv: [] });
  const [bytes] = (await once(worker, 'message')) as [Uint8Array];
  return Buffer.from(bytes);
}

async function scaled({ bytes, maxSide, maxBytes }: Scaling): Promise<Buffer> {
  const [{ createJimp }, png, jpeg, resize] = await Promise.all([
    import('@jimp/core'),
    import('@jimp/js-png'),
    import('@jimp/js-jpeg'),
    import('@jimp/plugin-resize'),
  ]);
  const image = await createJimp({ formats: [png.default, jpeg.default], plugins: [resize.methods] }).fromBuffer(
    Buffer.from(bytes),
  );
  const factor = Math.min(1, maxSide / Math.max(image.width, image.height));
  const side = (length: number): number => Math.max(1, Math.round(length * factor));
  image.resize({ w: side(image.width), h: side(image.height) });
  const lossless = image.mime === 'image/png' ? await image.getBuffer('image/png') : undefined;
  return lossless && lossless.length <= maxBytes ? lossless : image.getBuffer('image/jpeg', { quality: 80 });
}

const job = (workerData as { scaling?: Scaling } | null)?.scaling;
if (job) void scaled(job).then((bytes) => parentPort?.postMessage(bytes));
