import '@vscode/codicons/dist/codicon.css';
import '../base/base.css';
import '../markdown/markdown.css';
import './run.css';
import '../prompts/prompts.css';
import '../composer/composer.css';
import { type JSX, render } from 'preact';
import { onShortcut } from '../base/controls.tsx';
import { Announcer } from './announcer.tsx';
import { connect, control, liveRuns, runId } from './store.ts';

/** Starts a page that shows a run. */
export function mount(page: JSX.Element): void {
  render([page, <Announcer />], document.getElementById('page') ?? document.body);
  onShortcut('B', sendToBackground);
  connect();
}

function sendToBackground(): boolean {
  const inFront = liveRuns.value.filter(
    ({ parentId, background, foreign }) => parentId === runId.value && !background && !foreign,
  );
  for (const { id } of inFront) control({ type: 'configure', runId: id, background: true });
  return inFront.length > 0;
}
