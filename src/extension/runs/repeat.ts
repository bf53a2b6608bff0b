/** Does work again and again, with a pause before each time, until the function that it gives is called. */
export function repeat(pauseMs: number, work: (signal: AbortSignal) => void | Promise<void>): () => void {
  const stopped = new AbortController();
  const tick = async (): Promise<void> => {
    await work(stopped.signal);
    if (!stopped.signal.aborted) timer.refresh();
  };
  const timer = setTimeout(() => void tick(), pauseMs);
  return () => {
    stopped.abort();
    clearTimeout(timer);
  };
}
