import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** Serves a handler on loopback until the test has finished, and gives its address. */
export async function serve(
  handler: (request: Request) => Response | Promise<Response>,
  onClose: (close: () => void) => void = onTestFinished,
): Promise<string> {
  const server = createServer(async (incoming, outgoing) => {
    const { method, url, headers } = incoming;
    const body = method === 'POST' ? await buffer(incoming) : undefined;
    const response = await handler(
      new Request(`http://${headers.host}${url}`, { method, body, headers: headers as Record<string, string> }),
    );
    outgoing.writeHead(response.status, Object.fromEntries(response.headers));
    for await (const chunk of response.body ?? []) outgoing.write(chunk);
    outgoing.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onClose(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
