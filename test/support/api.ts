import { onTestFinished } from 'vitest';
import { type Script, type StandIn, type StandInOptions, startStandIn } from '../stand-in/server.ts';

/** A stand-in that closes when the test has finished. */
export async function useStandIn(script: Script, options?: StandInOptions): Promise<StandIn> {
  const api = await startStandIn(script, options);
  onTestFinished(() => api.close());
  return api;
}
