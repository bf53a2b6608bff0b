import { onTestFinished } from 'vitest';
import { type Dialect, type Front, startFront } from '../stand-in/fronts/front.ts';
import type { StandIn } from '../stand-in/server.ts';

/** A server of another API in front of a stand-in. It closes when the test has finished. */
export async function useFront(dialect: Dialect, api: StandIn): Promise<Front> {
  const front = await startFront(dialect, api);
  onTestFinished(() => front.close());
  return front;
}
