import { UserError } from './errors.ts';

/** Stops waiting without stopping the work, which other runs may share. */
export function unlessAborted<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

const queues = new Map<string, Promise<unknown>>();

/** Does the work once all earlier work with the same key, such as a path, in this process, has ended. */
export async function oneAtATime<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
  const turn = Promise.resolve(queues.get(key)).then(work, work);
  queues.set(key, turn);
  try {
    return await turn;
  } finally {
    if (queues.get(key) === turn) queues.delete(key);
  }
}

/** Like `Promise.all`, but it throws only when every promise has ended, so that no work is left under way. */
export async function allEnded<Value>(promises: readonly Promise<Value>[]): Promise<Value[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}

/** The body of a reply. Throws a UserError, and reads no further, once it is larger than the limit. */
export async function readBody(response: Response, maxMegabytes: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxMegabytes * 1e6)
      throw new UserError(`The reply of ${response.url} is larger than ${maxMegabytes} MB.`);
  }
  return Buffer.concat(chunks);
}
