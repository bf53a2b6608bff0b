// A user's message to a chat. It passes hooks, and runs a command, or goes to the agents that it mentions, to agents at
// work, or to the model.

import { mentionedAtWork, type RunSummary } from '../../../protocol/summary.ts';
import { type Content, type InputBlock, textOf } from '../../../protocol/wire.ts';
import type { LiveConfig } from '../../config/config.ts';
import type { HookEventName } from '../../config/hooks/events.ts';
import type { SkillCall } from '../../config/skills/skill.ts';
import type { RunContext } from '../../context/run-context.ts';
import type { Payload } from '../../hooks/execute.ts';
import { fireHooks } from '../../hooks/fire.ts';
import { fireSessionStart } from '../../hooks/session.ts';
import type { PromptCall } from '../../tools/mcp/prompts.ts';
import type { Run } from '../state/run.ts';
import type { Delegation } from '../tree/children.ts';
import { announceRoster } from '../tree/roster.ts';
import { expandPrompt, expandSkill, recordSkill } from '../turn/skills.ts';
import { leadingMentions, type Mentions } from './mentions.ts';

export interface ChatServices {
  /** The chats whose SessionStart hooks have fired in this process. */
  readonly sessions: Set<string>;
  /** The command or skill that a message names, if any. */
  readonly skillCallIn: (context: RunContext, content: Content) => Promise<SkillCall | PromptCall | undefined>;
}

interface Routing extends Mentions {
  /** As in the `message` command. */
  readonly to?: readonly string[];
  /** The command or skill that the message names. */
  readonly call?: SkillCall | PromptCall;
}

/** Checks a message's mentions, and gives the function that puts it in the chat's inbox. */
export function chatMessage(
  conversation: Delegation & { readonly config: LiveConfig },
  { sessions, skillCallIn }: ChatServices,
  content: readonly InputBlock[],
  to?: readonly string[],
): (run: Run) => void {
  const mentions = leadingMentions(conversation.config.current, content);
  return (run) =>
    run.inbox.add(textOf(content.slice(0, 1)), async () => {
      const isFirst = !sessions.has(run.id);
      if (!run.summary.test) sessions.add(run.id);
      if (isFirst) await startSession(run);
      const call = await skillCallIn(run.context, content);
      await acceptUserMessage(run, conversation, content, { ...mentions, to, call });
    });
}

/** Journals a message and hands it on. Throws when a hook refuses it, or its command cannot start. */
async function acceptUserMessage(
  run: Run,
  delegation: Delegation,
  content: readonly InputBlock[],
  { agents, task, to, call }: Routing,
): Promise<void> {
  const remarks = await passHooks(run, 'UserPromptSubmit', { prompt: textOf(content) });
  if (call) return runCommand(run, delegation, content, call, remarks);

  const atWork = mentionedAtWork(run.children);
  const recipients = agents.length > 0 ? [] : (to?.map((id) => run.log.run(id)) ?? atWork);
  const quiet = agents.length > 0 || recipients.length > 0;
  if (!quiet) announceRoster(run);
  const ids = recipients.map(({ id }) => id);
  run.record({ type: 'message', from: 'user', content, quiet, ...(ids.length > 0 && { to: ids }) });
  if (recipients.length > 0) {
    run.addMessage('note', `That message was for ${named(recipients)}, and has been passed on.`, { quiet });
  } else if (!quiet && atWork.length > 0) {
    run.addMessage('note', `The user started ${named(atWork)}, still at work. Reports come as messages.`);
  }
  run.addMessage('hook', remarks.join('\n'), { quiet: true });
  for (const agent of agents) delegation.spawn(run, { agent, task, direct: true, maxTurns: run.maxTurns });
  for (const id of ids) await delegation.message(id, 'user', content);
}

async function runCommand(
  run: Run,
  delegation: Delegation,
  content: readonly InputBlock[],
  call: SkillCall | PromptCall,
  remarks: readonly string[],
): Promise<void> {
  const more = await passHooks(run, 'UserPromptExpansion', {
    prompt: textOf(content),
    command_args: call.args,
    ...('skill' in call
      ? { expansion_type: 'slash_command', command_name: call.skill.name, command_source: call.skill.source }
      : { expansion_type: 'mcp_prompt', command_name: call.name, command_source: 'mcp' }),
  });
  const expansion = await ('skill' in call ? expandSkill(run, call, content.slice(1)) : expandPrompt(run, call));
  const { fork } = expansion;
  if (!fork) announceRoster(run);
  run.addMessage('user', content, { quiet: fork !== undefined });
  if (fork) delegation.spawn(run, { ...fork, direct: true, maxTurns: run.maxTurns });
  else recordSkill(run, expansion);
  run.addMessage('hook', [...remarks, ...more].join('\n'), { quiet: true });
}

/** Gives what the hooks add for the model. */
async function passHooks(run: Run, event: HookEventName, payload: Payload): Promise<readonly string[]> {
  const hooks = await fireHooks(run.context, event, payload);
  const refusal = hooks.halt ?? hooks.block;
  if (refusal !== undefined) throw new Error(`A hook kept your message from the model: ${refusal}`);
  run.signal.throwIfAborted();
  return hooks.additionalContext;
}

function named(runs: readonly RunSummary[]): string {
  return runs.map(({ agent, id }) => `${agent} (id ${id})`).join(' and ');
}

async function startSession(run: Run): Promise<void> {
  const remarks = await fireSessionStart(run.context, run.history.task ? 'resume' : 'startup');
  run.addMessage('hook', remarks, { quiet: true });
}
