// Scales one image, in a thread of its own since that takes seconds. It gives a PNG, or a JPEG where that is too large.

import { parentPort, workerData } from 'node:worker_threads';
import { createJimp } from '@jimp/core';
import jpeg from '@jimp/js-jpeg';
import png from '@jimp/js-png';
import { methods } from '@jimp/plugin-resize';

const { bytes, maxSide, maxBytes } = workerData as { bytes: Uint8Array; maxSide: number; maxBytes: number };
const Image = createJimp({ formats: [png, jpeg], plugins: [methods] });
// The thread that started this one limits the memory.
const image = await Image.fromBuffer(Buffer.from(bytes), { 'image/jpeg': { maxMemoryUsageInMB: Infinity } });
const factor = Math.min(1, maxSide / Math.max(image.width, image.height));
const side = (length: number): number => Math.max(1, Math.round(length * factor));
image.resize({ w: side(image.width), h: side(image.height) });
const lossless = image.mime === 'image/png' ? await image.getBuffer('image/png') : undefined;
parentPort?.postMessage(lossless && lossless.length <= maxBytes ? lossless : await asJpeg());

/** A JPEG has no transparency, and dark lines would vanish in the black that takes its place. */
function asJpeg(): Promise<Buffer> {
  const paper = new Image({ width: image.width, height: image.height, color: 0xffffffff });
  return paper.composite(image).getBuffer('image/jpeg', { quality: 80 });
}
