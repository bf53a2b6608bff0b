// An extension for tests only. It runs the functions that a test sends it, so that the product needs no test hooks.
import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { runInThisContext } from 'node:vm';
import * as vscode from 'vscode';

export interface HostScope {
  readonly vscode: typeof vscode;
  readonly require: NodeJS.Require;
  readonly context: vscode.ExtensionContext;
  /** Lasts from one call to the next. */
  readonly state: Record<string, unknown>;
}

export function activate(context: vscode.ExtensionContext): void {
  // The socket lies in a folder that only this user can enter.
  const socket = process.env.TEST_DRIVER_SOCKET;
  if (!socket) return;
  const scope: HostScope = { vscode, require, context, state: {} };
  rmSync(socket, { force: true });
  createServer(async (request, response) => {
    try {
      const { source, argument } = (await json(request)) as { source: string; argument: unknown };
      response.end(JSON.stringify({ value: await runInThisContext(`(${source})`)(scope, argument) }));
    } catch (error) {
      response.end(JSON.stringify({ error: error instanceof Error ? error.stack : String(error) }));
    }
  }).listen(socket);
}
