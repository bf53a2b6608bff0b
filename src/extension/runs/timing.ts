/** Does work again and again, with a pause before each time, until the function that it gives is called. */
export function repeat(
  pauseMs: number,
  work: (signal: AbortSignal) => void | Promise<void>,
  firstPauseMs = pauseMs,
): () => void {
  const stopped = new AbortController();
  const tick = async (): Promise<void> => {
    await work(stopped.signal);
    if (!stopped.signal.aborted) timer = setTimeout(() => void tick(), pauseMs);
  };
  let timer = setTimeout(() => void tick(), firstPauseMs);
  return () => {
    stopped.abort();
    clearTimeout(timer);
  };
}

/** Gives a function that asks for the work. However often it is called, the work is done once in each pause. */
export function throttled(pauseMs: number, work: () => void): () => void {
  let timer: NodeJS.Timeout | undefined;
  return () => {
    timer ??= setTimeout(() => {
      timer = undefined;
      work();
    }, pauseMs);
  };
}
