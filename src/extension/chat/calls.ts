// What the extension does for each call of a page.
import * as vscode from 'vscode';
import { UserError } from '../../core/errors.ts';
import type { RunSummary } from '../../protocol/summary.ts';
import type { Call, CallOf, Choices } from '../../protocol/views.ts';
import type { Services } from '../services.ts';
import { contentOf, selectionAttachment } from './attachments.ts';
import { openFile, openMarkdown, openRequest } from './documents.ts';
import { defaultChoices, pickChoice } from './pickers.ts';
import { runSlashCommand } from './slash-commands.ts';
import { suggest } from './suggestions.ts';

interface Page {
  readonly name: 'chat' | 'transcript';
  readonly run: RunSummary | undefined;
  show(runId: string): Promise<void>;
}

export async function answerCall(
  services: Services,
  page: Page,
  call: Exclude<Call, { type: 'ready' }>,
): Promise<unknown> {
  switch (call.type) {
    case 'send':
      return send(services, page, call);
    case 'control':
      return (await services.engine()).send(call.command);
    case 'act':
      await vscode.commands.executeCommand(`deputy.${call.action}`, call.runId);
      return undefined;
    case 'pick':
      return pick(services, page, call);
    case 'defaults':
      return defaultChoices(await services.workspace(), call.agent);
    case 'suggest':
      return suggest(await services.workspace(), call);
    case 'selection':
      return selectionAttachment();
    case 'openFile':
      return openFile(await services.workspace(), call, page.run?.worktree?.path);
    case 'openRequest':
      return openRequest(call.runId, call.index);
    case 'export':
      return openMarkdown(call.markdown);
  }
}

async function send(services: Services, page: Page, call: CallOf<'send'>): Promise<void> {
  const workspace = await services.workspace();
  if (page.name === 'chat' && call.attachments.length === 0 && (await runSlashCommand(workspace, call.text))) return;
  const content = await contentOf(workspace, call.text, call.attachments);
  const engine = await services.engine();
  const { agent, model, mode } = call.choices;
  if (page.run) await engine.send({ type: 'message', runId: page.run.id, content });
  else if (page.name === 'chat')
    await page.show(await engine.send({ type: 'chat', content, agent: agent || undefined, model, mode }));
  else throw new UserError(vscode.l10n.t('This run is no longer there. Start a new one in the chat.'));
}

async function pick(
  services: Services,
  { run }: Page,
  { what, choices }: CallOf<'pick'>,
): Promise<Choices | undefined> {
  const picked = await pickChoice(await services.workspace(), what, choices);
  if (!picked || !run || picked[what] === choices[what]) return picked;
  // A conversation keeps the agent that it began with.
  if (what === 'agent') await vscode.commands.executeCommand('deputy.newChat');
  else await (await services.engine()).send({ type: 'configure', runId: run.id, ...picked });
  return picked;
}
