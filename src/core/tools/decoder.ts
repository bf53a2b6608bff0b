// Decoding an image or a PDF can take seconds, and a small file can unpack to gigabytes. So it runs in a thread, under limits.
import { extname, join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { oneAtATime, unlessAborted } from '../system/async.ts';
import { UserError } from '../system/errors.ts';

const MAX_SECONDS = 60;
/** An image of 100 megapixels takes about 0.8. */
const MAX_GIGABYTES = 1;
const CHECK_MS = 50;

type Decoder = 'image-worker' | 'pdf-worker';

/** Node's own limits for a thread do not count buffers. So the process's memory is watched, for one job at a time. */
export function decode<Result>(decoder: Decoder, job: object, signal: AbortSignal): Promise<Result> {
  const work = async (): Promise<Result> => {
    signal.throwIfAborted();
    const deadline = performance.now() + MAX_SECONDS * 1000;
    const ceiling = process.memoryUsage.rss() + MAX_GIGABYTES * 2 ** 30;
    const file = join(import.meta.dirname, decoder + extname(import.meta.filename));
    const worker = new Worker(file, { workerData: job, execArgv: [] });
    let watch: NodeJS.Timeout | undefined;
    try {
      return await new Promise<Result>((resolve, reject) => {
        worker.once('message', resolve).once('error', reject);
        watch = setInterval(() => {
          if (signal.aborted) reject(signal.reason);
          if (performance.now() > deadline) reject(new UserError(`It takes over ${MAX_SECONDS} s to decode.`));
          if (process.memoryUsage.rss() > ceiling) reject(new UserError(`It unpacks to over ${MAX_GIGABYTES} GB.`));
        }, CHECK_MS);
      });
    } finally {
      clearInterval(watch);
      await worker.terminate();
    }
  };
  return unlessAborted(oneAtATime('decode', work), signal);
}
