// Cuts a range of pages out of one PDF, in a thread of its own.

import { parentPort, workerData } from 'node:worker_threads';
import { PDFDocument } from '@cantoo/pdf-lib';

export interface Pages {
  readonly count: number;
  /** Absent if the range has no page. */
  readonly part?: Uint8Array;
}

async function cut({ bytes, first, last }: { bytes: Uint8Array; first: number; last: number }): Promise<Pages> {
  const source = await PDFDocument.load(bytes, { password: '' });
  const count = source.getPageCount();
  const indices = source.getPageIndices().slice(first - 1, last);
  if (!(first >= 1) || indices.length === 0) return { count };
  const part = await PDFDocument.create({ updateMetadata: false });
  for (const page of await part.copyPages(source, indices)) part.addPage(page);
  return { count, part: await part.save() };
}

parentPort?.postMessage(await cut(workerData));
