// Scales one image, in a thread of its own since that takes seconds. It gives a PNG, or a JPEG where that is too large.

import { parentPort, workerData } from 'node:worker_threads';
import { createJimp } from '@jimp/core';
import jpeg from '@jimp/js-jpeg';
import png from '@jimp/js-png';
import { methods } from '@jimp/plugin-resize';

const { bytes, maxSide, maxBytes } = workerData as { bytes: Uint8Array; maxSide: number; maxBytes: number };
const image = await createJimp({ formats: [png, jpeg], plugins: [methods] }).fromBuffer(Buffer.from(bytes));
const factor = Math.min(1, maxSide / Math.max(image.width, image.height));
const side = (length: number): number => Math.max(1, Math.round(length * factor));
image.resize({ w: side(image.width), h: side(image.height) });
const lossless = image.mime === 'image/png' ? await image.getBuffer('image/png') : undefined;
parentPort?.postMessage(
  lossless && lossless.length <= maxBytes ? lossless : await image.getBuffer('image/jpeg', { quality: 80 }),
);
