// Runs a command or skill, whether the user typed its name or the model called the Skill tool.

import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import * as z from 'zod';
import { attachmentBlock, attachmentOf } from '../../../protocol/attachments.ts';
import type { SkillUse, ToolResult } from '../../../protocol/events.ts';
import { headline } from '../../../protocol/format.ts';
import { type InputBlock, textOf, toBlocks } from '../../../protocol/wire.ts';
import { findAgent } from '../../config/agents/discover.ts';
import { nearestName, shortForms } from '../../config/names.ts';
import { fillVariables } from '../../config/plugins.ts';
import { skillFor } from '../../config/skills/discover.ts';
import type { Skill, SkillCall } from '../../config/skills/skill.ts';
import { skillFeatures } from '../../config/trust.ts';
import type { RunContext } from '../../context/run-context.ts';
import { invocableSkills, skillParts, skillVariables } from '../../context/skills.ts';
import { agentAccess, mayDelegateTo } from '../../permissions/offer.ts';
import { attempt, UserError } from '../../system/errors.ts';
import { resolveWritten } from '../../system/paths.ts';
import { didYouMean } from '../../system/spelling.ts';
import { bash } from '../../tools/bash.ts';
import type { PromptCall } from '../../tools/mcp/prompts.ts';
import { read } from '../../tools/read.ts';
import { defineTool, type Tool, type ToolContext } from '../../tools/tool.ts';
import type { Run } from '../state/run.ts';
import type { Delegation } from '../tree/children.ts';
import type { Spawn } from '../tree/identity.ts';
import { awaitReport } from '../tree/tools.ts';
import { executeToolCall, haltedByHook } from './tool-call.ts';

const MAX_FILES = 20;
const FILE_MENTION = /(?<=^|[\s(])@(?:"([^"\n]{1,1000})"|(\S{0,1000}[^\s.,;:!?)]))/g;
/** For these programs, exit status 1 is an answer: nothing found, or a difference. */
const ANSWERS_WITH_ONE = /(?:^|[|;&\n])\s*(?:[ef]?grep|rg|diff|test|\[)\s[^|;\n]*$/;
/** Approving these changes nothing inside the project, so they are not worth a question. */
const ROUTINE_TOOL = /^(Read|Grep|Glob|LS|TodoWrite|Task\w*|Agent|Skill|AskUserQuestion)(\(|$)/;

/** A command or skill, ready for the model. */
export interface Expansion {
  readonly content: readonly InputBlock[];
  readonly use: SkillUse;
  /** The subagent that it asks for. */
  readonly fork?: Spawn;
}

/**
 * Fills in a skill's text, runs its `!` lines and reads its `@` files, all behind the hooks and permission rules.
 * `attached` came with the user's message. Throws a UserError when a `!` line is refused or fails.
 */
export async function expandSkill(run: Run, call: SkillCall, attached: readonly InputBlock[] = []): Promise<Expansion> {
  const { skill } = call;
  await inItsFolder(run);
  const session = {
    CLAUDE_SESSION_ID: run.context.conversationId,
    CLAUDE_EFFORT: skill.effort ?? run.effort ?? 'medium',
  };
  const variables = { ...skillVariables(run.context.workspace, skill), ...session };
  const { name, model, effort } = skill;
  const [allow, deny] = [skill.allowedTools, skill.disallowedTools].map((rules) =>
    rules.map((rule) => fillVariables(rule, variables)),
  );
  const use: SkillUse = { name, allow, deny, model, effort, hasHooks: skill.hooks.length > 0 || undefined };
  const context: RunContext = {
    ...run.context,
    skills: () => [...run.context.skills(), use],
    // Nothing on the screen shows yet where these calls come from.
    ask(kind, question, autoAnswer) {
      const why = 'reason' in question && { reason: `/${name} needs it to start. ${question.reason}` };
      return run.context.ask(kind, { ...question, ...why }, autoAnswer);
    },
  };
  for (const { severity, message, fixes } of skill.reading.problems) {
    if (severity === 'warning' && !fixes.some(({ safe }) => safe)) warn(context, `/${name}: ${message}`);
  }

  const parts = skillParts(call, variables);
  let text = '';
  for (const part of parts) text += 'text' in part ? part.text : await outputOf(run, context, name, part.command);
  if (!text.trim()) throw new UserError(`/${name} has no text. Write what it should do in ${skill.file}.`);
  // What a command printed is not searched for files.
  const written = parts.map((part) => ('text' in part ? part.text : ' ')).join('');
  const content = [...toBlocks(text), ...(await mentionedFiles(run, context, written, attached))];
  if (!skill.fork) return { content, use };
  const agent = findAgent(context.config(), skill.fork.agent, name).name;
  const title = `/${name} ${call.args}`;
  const { background } = skill.fork;
  // The subagent starts on the skill's model, and keeps it.
  const skills = [{ ...use, model: undefined, effort: undefined }];
  return { content, use, fork: { agent, task: [...content, ...attached], title, model, effort, background, skills } };
}

/** An MCP server's prompt is only text: nothing in it runs, and it approves nothing. */
export async function expandPrompt(run: Run, call: PromptCall): Promise<Expansion> {
  await inItsFolder(run);
  const { promptContent } = await import('../../tools/mcp/prompts.ts');
  return { content: await promptContent(run.context, run.servers, call), use: { name: call.name } };
}

/** The message of an isolated chat arrives before its worktree is made. */
async function inItsFolder(run: Run): Promise<void> {
  await run.waitUntil(() => run.summary.worktreeOf === undefined || run.context.worktree !== undefined);
  await run.context.checkingOut;
}

export function recordSkill(run: Run, { content, use }: Expansion): void {
  run.record({ type: 'message', from: 'note', content, skill: use });
}

async function callTool(run: Run, context: RunContext, tool: Tool, input: unknown): Promise<ToolResult> {
  const { result, halt } = await executeToolCall(run, context, tool, { id: randomUUID(), input });
  run.signal.throwIfAborted();
  if (halt !== undefined) throw haltedByHook(halt);
  return result;
}

async function outputOf(run: Run, context: RunContext, name: string, command: string): Promise<string> {
  const { layers } = context.config().settings();
  const switchedOff = layers.find(({ file }) => file.data.disableSkillShellExecution === true);
  if (switchedOff) {
    warn(context, `The \`!\` lines of /${name} did not run: ${switchedOff.file.path} sets disableSkillShellExecution.`);
    return '[not run: commands in skills are turned off]';
  }
  if (!command) return '';
  const { content, isError, details } = await callTool(run, context, bash, { command });
  const output = textOf(content);
  if (!isError) return output;
  const isAnswer = details?.kind === 'shell' && details.exitCode === 1 && ANSWERS_WITH_ONE.test(command);
  if (isAnswer) return output.replace(/\n?\[Exit code 1\]$/, '') || '(no output)';
  const why = output.replace(/ Go on without it.*/, '');
  throw new UserError(`/${name} did not start, because of its command \`${headline(command)}\`: ${why}`);
}

async function mentionedFiles(
  run: Run,
  context: RunContext,
  text: string,
  attached: readonly InputBlock[],
): Promise<InputBlock[]> {
  const mentioned = new Set(Array.from(text.matchAll(FILE_MENTION), (match) => match[1] ?? match[2] ?? ''));
  for (const block of attached) mentioned.delete(attachmentOf(block)?.name ?? '');
  const pathOf = (name: string): string => resolveWritten(context.workspace.home, context.cwd, name);
  const names = [...mentioned].filter((name) => attempt(() => statSync(pathOf(name)).isFile()));
  if (names.length > MAX_FILES) warn(context, `Only the first ${MAX_FILES} files that a command names are attached.`);
  const blocks: InputBlock[] = [];
  for (const name of names.slice(0, MAX_FILES)) {
    const { content, isError } = await callTool(run, context, read, { file_path: pathOf(name) });
    if (isError) warn(context, `@${name} is not attached. ${textOf(content).replace(/ Go on without it.*/, '')}`);
    else if (typeof content === 'string') blocks.push(attachmentBlock({ kind: 'text', name, text: content.trimEnd() }));
    else blocks.push(...content);
  }
  return blocks;
}

function warn(context: RunContext, text: string): void {
  context.record({ type: 'notice', level: 'warning', text });
}

/** A skill that asks for an agent is loaded in place where the run may not start that agent, or has no `delegation`. */
export function skillTool(run: Run, delegation: Delegation | undefined): Tool {
  const bareName = (written: string): string => written.trim().replace(/^\//, '');
  const find = (written: string): Skill | undefined =>
    skillFor(run.context.config().skills(), run.context.agent().name, bareName(written));

  return defineTool({
    name: 'Skill',
    description: 'Loads the instructions of a listed skill. Do so before you start on work that the skill covers.',
    input: z.object({ skill: z.string().min(1), args: z.string().optional() }),
    access({ skill: written }) {
      const { name = bareName(written), alias = name } = find(written) ?? {};
      const names = run.context
        .config()
        .skills()
        .map((skill) => skill.name);
      return { kind: 'skill', name, aliases: [alias, bareName(written), ...shortForms(name, names)] };
    },
    async run({ skill: written, args = '' }, context) {
      const found = find(written);
      if (!found?.modelInvocable) throw noSuchSkill(context, bareName(written), found);
      const fork = delegation && (await mayFork(context, found)) ? found.fork : undefined;
      const allowedTools = (await mayPreApprove(context, found)) ? found.allowedTools : [];
      const expansion = await expandSkill(run, { skill: { ...found, allowedTools, fork }, args: args.trim() });
      if (!delegation || !expansion.fork) {
        // The model takes instructions from messages only, so the text is not the call's result.
        recordSkill(run, expansion);
        return { content: `Loaded ${found.name}. Its instructions follow in a message.` };
      }
      return awaitReport(run, delegation.spawn(run, { ...expansion.fork, key: context.callId }));
    },
  });
}

/** An ask rule for the agent asks here too, and a no refuses the call. */
async function mayFork(context: ToolContext, { fork, name }: Skill): Promise<boolean> {
  if (!fork) return false;
  const [config, caller] = [context.config(), context.agent()];
  const agent = findAgent(config, fork.agent, name).name;
  if (!mayDelegateTo(config, caller, agent)) return false;
  await context.permit(agentAccess(config, caller, agent), 'Agent');
  return true;
}

/** A model must not gain permissions by loading a skill. Without the user's yes it gets the text alone. */
async function mayPreApprove(context: ToolContext, skill: Skill): Promise<boolean> {
  const approves = skill.allowedTools;
  if (approves.every((rule) => ROUTINE_TOOL.test(rule))) return false;
  try {
    await context.host.requireTrust?.(skillFeatures(skill), false);
    await context.permit({ kind: 'skill', name: skill.name, approves });
    return true;
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
}

function noSuchSkill(context: RunContext, name: string, found: Skill | undefined): UserError {
  if (found) return new UserError(found.fault ?? `Only the user can start ${name}, by typing /${found.name}.`);
  const names = invocableSkills(context.config()).map((skill) => skill.name);
  const meant = didYouMean(nearestName(name, names));
  return new UserError(`There is no skill "${name}".${meant || ` The skills are: ${names.slice(0, 100).join(', ')}`}`);
}
