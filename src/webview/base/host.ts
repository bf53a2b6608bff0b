// The page's connection to the extension, and the state that it keeps across a reload.
import { effect, type Signal, signal } from '@preact/signals';
import * as l10n from '@vscode/l10n';
import type { Call, HostMessage, PageMessage, ResultOf } from '../../protocol/views.ts';

declare function acquireVsCodeApi(): {
  postMessage(message: PageMessage): void;
  getState(): Record<string, unknown> | undefined;
  setState(state: Record<string, unknown>): void;
};

const STATE_VERSION = 1;
const vscode = acquireVsCodeApi();
const saved = vscode.getState();
const state = saved?.version === STATE_VERSION ? saved : { version: STATE_VERSION };
const waiting = new Map<number, (result: { value?: unknown; failed?: boolean }) => void>();
let lastId = 0;

l10n.config({ contents: document.querySelector<HTMLMetaElement>('meta[name=translations]')?.content ?? '{}' });

export function onHost(listener: (message: HostMessage) => void): void {
  window.addEventListener('message', (event: MessageEvent<HostMessage>) => listener(event.data));
}

onHost((message) => {
  if (message.type !== 'result') return;
  waiting.get(message.id)?.(message);
  waiting.delete(message.id);
});

/** Gives undefined when the call failed. The extension has then told the user why. */
export function ask<Made extends Call>(call: Made): Promise<{ value: ResultOf<Made['type']> } | undefined> {
  const id = ++lastId;
  vscode.postMessage({ id, call });
  return new Promise((resolve) => {
    waiting.set(id, ({ value, failed }) => resolve(failed ? undefined : { value: value as ResultOf<Made['type']> }));
  });
}

export function tell(call: Call): void {
  void ask(call);
}

/** A signal whose value survives a reload, as far as `keep` keeps it. */
export function stored<Value>(key: string, initial: Value, keep = (value: Value): Value => value): Signal<Value> {
  const value = signal((state[key] as Value | undefined) ?? initial);
  effect(() => vscode.setState(Object.assign(state, { [key]: keep(value.value) })));
  return value;
}
