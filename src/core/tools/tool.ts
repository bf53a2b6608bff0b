import type * as z from 'zod';
import type { Todo, ToolResult } from '../../protocol/events.ts';
import type { ToolSpec } from '../../protocol/wire.ts';
import type { ErrorWatch } from '../context/language.ts';
import type { RunContext } from '../context/run-context.ts';
import type { SeenFiles } from '../journal/seen.ts';
import type { Access } from '../permissions/access.ts';
import type { CommandRequest, ProcessResult } from '../system/process.ts';

export interface CommandResult extends ProcessResult {
  /** For the model: what the sandbox blocked. */
  readonly remarks?: readonly string[];
}

/** Runs a command where its approval holds. */
export interface Executor {
  readonly isSandboxed: boolean;
  run(request: CommandRequest): Promise<CommandResult>;
}

export interface ToolContext extends RunContext {
  /** Absent for a command that runs plainly in the user's checkout. */
  readonly executor?: Executor;
  /** Where a sandbox runs: the file, with links resolved, that the call was approved for. No other may be opened. */
  readonly approvedFile?: string;
  readonly callId: string;
  readonly seen: Pick<SeenFiles, 'get'>;
  readonly errors: Pick<ErrorWatch, 'beforeChange'>;
  todos(): readonly Todo[];
  /** A text as the model gets it, with the API key hidden. */
  redact(text: string): string;
  /** Shows output while the tool runs. */
  output(text: string): void;
  /** Judges a further access, such as a redirect, by this tool's rules or another's. Throws a UserError when it is refused. */
  permit(access: Access, toolName?: string): Promise<void>;
  /** Gives a quick test of whether a search may show a file: no deny or ask rule covers it, and it is no secret. */
  visibility(): (path: string) => boolean;
}

/** What the paths in a call start from. */
export type PathBase = Pick<RunContext, 'cwd' | 'workspace'>;

/** A tool throws a UserError for whatever the model should read and put right. */
export interface Tool<Input = unknown> {
  readonly name: string;
  readonly description: string;
  readonly input: z.ZodType<Input>;
  /** A section for the system prompt. Tools that share one get it once. */
  readonly guidance?: string;
  /** Replaces the JSON schema made from `input`. */
  readonly jsonSchema?: ToolSpec['input_schema'];
  /** Running the same call again joins the work that it began, so it is safe after a pause or a crash. */
  readonly rejoins?: boolean;
  /** It comes with the run, as the tool for a report does, so no tool list, rule or mode keeps it from the agent. */
  readonly isImplicit?: boolean;
  access(input: Input, place: PathBase): Access;
  /** The unified diff that the call would make, for the permission prompt. */
  preview?(input: Input, context: ToolContext): Promise<string>;
  run(input: Input, context: ToolContext): Promise<ToolResult>;
}

/** Infers the type of a tool's input from its schema. */
export function defineTool<Input>(tool: Tool<Input>): Tool<Input> {
  return tool;
}
