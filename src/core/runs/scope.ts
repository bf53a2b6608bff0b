import type { PermissionMode } from '../../protocol/choices.ts';
import type { Answers, Asks, PromptKind } from '../../protocol/prompts.ts';
import type { RunSummary } from '../../protocol/summary.ts';
import { toBlocks } from '../../protocol/wire.ts';
import type { Agent } from '../definitions/agent.ts';
import { isUnchanged } from '../definitions/discover.ts';
import { UserError } from '../errors.ts';
import { fireHooks } from '../hooks/fire.ts';
import { blobDir, journalPath, outputDir } from '../journal/paths.ts';
import { ModelError } from '../model/provider.ts';
import { resolveMode } from '../permissions/mode.ts';
import type { RunScope } from '../scope.ts';
import { agentOf, MAIN_AGENT } from './agents.ts';
import { Halt } from './halt.ts';
import { consult, type Sender } from './request.ts';

export type CleanUp = () => void | Promise<void>;

/** A run as tools, hooks and the guard see it, working in the main checkout. */
export function scopeOf(sender: Sender, cleanUps: CleanUp[]): RunScope {
  const { id, shared, signal } = sender;
  const { log, workspace, host, desk } = shared;

  const agents = new Map<string, Agent>();
  const agentNow = (run: RunSummary): Agent => {
    const known = agents.get(run.id);
    if (known && (known === MAIN_AGENT || isUnchanged(known))) return known;
    const agent = agentOf(workspace, run);
    agents.set(run.id, agent);
    return agent;
  };
  const modeOf = (run: RunSummary): PermissionMode => {
    const parent = run.parentId === undefined ? undefined : modeOf(log.run(run.parentId));
    return resolveMode({ workspace, agent: agentNow(run), chosen: run.mode, parent });
  };

  let questions = 0;
  async function ask<Kind extends PromptKind>(
    kind: Kind,
    asked: Asks[Kind],
    settled?: () => Answers[Kind] | undefined,
  ): Promise<Answers[Kind] | undefined> {
    // A background run asks once, before it starts. Its children come later, so they never ask.
    const upFront = kind === 'grants' || kind === 'bypass';
    const mayAsk = (): boolean => !log.lineage(id).some((run) => run.background && !(upFront && run.id === id));
    signal.throwIfAborted();
    if (!host.interactive || !mayAsk()) return undefined;
    if (questions++ === 0) log.record(id, { type: 'status', status: 'waiting' });
    const message = `${log.run(id).agent} waits for your answer`;
    fireHooks(scope, 'Notification', { message, notification_type: 'permission_prompt' }).catch(() => undefined);
    const chain = log
      .lineage(id)
      .map((run) => run.agent)
      .reverse();
    const answer = await desk.ask({ runId: id, chain, kind, ask: asked, signal, mayAsk, settled });
    signal.throwIfAborted();
    if (--questions === 0) log.record(id, { type: 'status', status: 'running' });
    return answer;
  }

  // A job that outlives its run must not write to a conversation that this process may no longer hold.
  let over = false;
  cleanUps.push(() => {
    over = true;
  });
  const record: RunScope['record'] = (event) => {
    // Each message of a chat starts the run again, which finds the same things to say.
    if (!over && !(event.type === 'notice' && log.history(id).notices.has(event.text))) log.record(id, event);
  };

  const scope: RunScope = {
    id,
    conversationId: log.id,
    isSubagent: log.run(id).kind === 'agent',
    workspace,
    host,
    cwd: workspace.root,
    worktree: undefined,
    signal,
    journalPath: journalPath(workspace, id),
    conversationJournalPath: journalPath(workspace, log.id),
    outputDir: outputDir(workspace, id),
    blobDir: blobDir(workspace, id),
    agent: () => agentNow(log.run(id)),
    mode: () => modeOf(log.run(id)),
    isModeChosen: () => log.run(id).mode !== undefined,
    isBackground: () => log.lineage(id).some((run) => run.background),
    grants: () => log.lineage(id).flatMap((run) => run.grants),
    grant(rules, to) {
      log.record(to === 'run' ? id : log.id, { type: 'granted', rules });
      desk.reconsider();
    },
    record,
    ask,
    consult: (consultation) =>
      consult(sender, consultation).catch((error: unknown) => {
        signal.throwIfAborted();
        throw error instanceof ModelError || error instanceof Halt ? new UserError(error.message) : error;
      }),
    tell(text) {
      if (over || log.history(id).notes.has(text)) return;
      record({ type: 'message', from: 'note', content: toBlocks(text), quiet: true });
    },
    onEnd: (cleanUp) => void (over ? cleanUp() : cleanUps.push(cleanUp)),
  };
  return scope;
}
