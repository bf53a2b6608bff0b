const queues = new Map<string, Promise<unknown>>();

/** Does the work once all earlier work on the same path, in this process, has ended. */
export async function oneAtATime<Result>(path: string, work: () => Promise<Result>): Promise<Result> {
  const turn = Promise.resolve(queues.get(path)).then(work, work);
  queues.set(path, turn);
  try {
    return await turn;
  } finally {
    if (queues.get(path) === turn) queues.delete(path);
  }
}
