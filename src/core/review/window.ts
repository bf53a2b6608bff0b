// How much code fits in one request, beside the reviewer's prompt and tools and its reply.
import type { Agent } from '../config/agents/agent.ts';
import type { Config } from '../config/config.ts';
import { Instructions } from '../context/instructions.ts';
import { sharedPrompt } from '../context/system.ts';
import { windowAdvice } from '../model/local.ts';
import { spendOf } from '../model/pricing.ts';
import type { Model } from '../model/provider.ts';
import { isOffered } from '../permissions/offer.ts';
import { UserError } from '../system/errors.ts';
import { reportFindings } from '../tools/report-findings.ts';
import { builtInTools, reportInstruction, specOf } from '../tools/toolbox.ts';

export interface Reviewer {
  readonly agent: Agent;
  readonly model: Model;
  /** What each of its requests holds before the task. */
  readonly promptTokens: number;
}

/** Numbered code is dense in tokens, so these err on the small side. */
const BYTES_PER_TOKEN = { code: 2.5, prose: 3.5 };
/** The working folder and the server's chat template. */
const FRAME_TOKENS = 200;
const REPLY_SHARE = 0.25;
const TYPICAL_REPLY_TOKENS = 2000;
/** In bytes. Even where more would fit, reviewers find less in it. */
const MAX_ROOM = 120_000;

export function reviewerOf(config: Config, agent: Agent, model: Model): Reviewer {
  const tools = [...builtInTools((name) => isOffered(config, agent, name)), reportFindings];
  // The run itself warns of instructions that cannot be read.
  const instructions = agent.omitClaudeMd ? undefined : new Instructions(config, agent, () => undefined);
  const prompt = sharedPrompt(
    { config: () => config, agent: () => agent, instructions: () => instructions, isSubagent: true },
    tools.map(({ name }) => name),
  );
  const bytes = Buffer.byteLength(prompt + reportInstruction({ kind: 'findings' }) + JSON.stringify(tools.map(specOf)));
  return { agent, model, promptTokens: FRAME_TOKENS + Math.ceil(bytes / BYTES_PER_TOKEN.prose) };
}

/** The bytes that its task may hold. */
export function roomOf({ model, promptTokens }: Reviewer): number {
  const tokens = model.contextWindow * (1 - REPLY_SHARE) - promptTokens;
  return Math.min(MAX_ROOM, Math.floor(tokens * BYTES_PER_TOKEN.code));
}

export function noRoomIn({ agent, model }: Reviewer): UserError {
  const cause = `The prompt and tools of ${agent.name}, with the project's rules, leave no room for code`;
  return new UserError(
    model.contextWindow < MAX_ROOM
      ? `${cause} in the ${model.contextWindow} tokens of ${model.id}. ${windowAdvice(model)}`
      : `${cause}. Shorten REVIEW.md and the rules for these files.`,
  );
}

/** The cost of one request with a task of this many bytes, or null when the price is unknown. */
export function typicalCost({ model, promptTokens }: Reviewer, bytes: number): number | null {
  const inputTokens = promptTokens + bytes / BYTES_PER_TOKEN.code;
  const usage = { inputTokens, outputTokens: TYPICAL_REPLY_TOKENS, cacheReadTokens: 0, cacheWriteTokens: 0 };
  return spendOf(model, usage, undefined).costUsd;
}
