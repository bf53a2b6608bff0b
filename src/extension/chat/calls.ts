// What the extension does for each call of a page.
import * as vscode from 'vscode';
import { UserError } from '../../core/system/errors.ts';
import { isOrchestrated } from '../../protocol/summary.ts';
import type { RunTree } from '../../protocol/tree.ts';
import type { Call, CallOf, Choices } from '../../protocol/views.ts';
import type { Services } from '../services.ts';
import { contentOf, resultAttachment, selectionAttachment } from './attachments.ts';
import { openFile, openMarkdown, openRequest } from './documents.ts';
import { defaultChoices, pickChoice } from './pickers.ts';
import { readSlashCommand } from './slash-commands.ts';
import { suggest } from './suggestions.ts';

export interface Page {
  readonly name: 'chat' | 'transcript' | 'workflow';
  readonly run: RunTree | undefined;
  show(runId: string): Promise<void>;
}

export async function answerCall(
  services: Services,
  page: Page,
  call: Exclude<Call, { type: 'ready' | 'draft' }>,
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
    case 'openProposal':
      return vscode.commands.executeCommand('deputy.openProposal', call.promptId);
    case 'openRequest':
      return openRequest(call.runId, call.index);
    case 'export':
      return openMarkdown(call.markdown);
  }
}

async function send(services: Services, page: Page, { text, attachments, choices, to }: CallOf<'send'>): Promise<void> {
  const workspace = await services.workspace();
  const command = page.name === 'chat' ? readSlashCommand(workspace, text) : undefined;
  if (typeof command === 'string' && attachments.length === 0) return vscode.commands.executeCommand(command);
  if (command && attachments.length > 0) {
    throw new UserError(vscode.l10n.t('A command takes no attachments. Remove them, and name the files in the text.'));
  }
  const engine = await services.engine();
  // A workflow or a review has no model to talk to, so a message after one begins a chat that has its result.
  const orchestrated = page.run && isOrchestrated(page.run) ? page.run : undefined;
  const run = orchestrated ? undefined : page.run;
  const { agent, model, mode } = choices;
  const isolation = run ? (run.worktreeOf ? 'worktree' : undefined) : choices.isolation;
  if (typeof command === 'object')
    return page.show(await engine.send({ ...command, model, mode: run?.mode ?? mode, isolation }));
  const content = await contentOf(
    workspace,
    text,
    orchestrated ? [...attachments, resultAttachment(orchestrated)] : attachments,
  );
  if (run) await engine.send({ type: 'message', runId: run.id, content, to });
  else if (page.name === 'chat')
    await page.show(await engine.send({ type: 'chat', content, agent: agent || undefined, model, mode, isolation }));
  else throw new UserError(vscode.l10n.t('This run is no longer there. Start a new one in the chat.'));
}

async function pick(
  services: Services,
  { run }: Page,
  { what, choices }: CallOf<'pick'>,
): Promise<Choices | undefined> {
  const picked = await pickChoice(
    { workspace: await services.workspace(), secrets: services.context.secrets },
    what,
    choices,
  );
  if (!picked || !run || picked[what] === choices[what]) return picked;
  // A conversation keeps the agent that it began with.
  if (what === 'agent') await vscode.commands.executeCommand('deputy.newChat');
  else await (await services.engine()).send({ type: 'configure', runId: run.id, ...picked });
  return picked;
}
