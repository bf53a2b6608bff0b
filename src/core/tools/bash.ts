import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod';
import type { ToolResult } from '../../protocol/events.ts';
import { formatDuration, headline } from '../../protocol/format.ts';
import type { RunContext } from '../context/run-context.ts';
import { messageOf, UserError } from '../system/errors.ts';
import { type ProcessRequest, runProcess } from '../system/process.ts';
import type { Environment } from '../system/workspace.ts';
import { Output } from './bounds.ts';
import { defineTool, type Executor, type ToolContext } from './tool.ts';

const DEFAULT_TIMEOUT_MS = 120_000;
const MAX_TIMEOUT_MS = 3_600_000;
const JOB_TIMEOUT_MS = 24 * 3_600_000;
const MAX_JOBS = 16;
const MAX_HOSTS = 20;
const HOST = /^(localhost|[\w-]+(\.[\w-]+)+)(:\d{1,5})?$/;
/** Keeps a command that prints without end from flooding the views. */
const MAX_STREAMED_CHARACTERS = 1_000_000;
/** Nobody can answer a pager, an editor or a password prompt. */
const UNATTENDED = { GIT_EDITOR: 'true', GIT_TERMINAL_PROMPT: '0', GIT_PAGER: 'cat', PAGER: 'cat' };

const input = z.object({
  command: z.string().min(1),
  timeout: z.number().positive().optional().describe('In ms, 120000 by default'),
  description: z.string().optional().describe('What it does, in a few words'),
  run_in_background: z.boolean().optional().describe('For servers and long jobs. You are told when it ends'),
});

export const bash = defineTool({
  name: 'Bash',
  description:
    'Runs a bash command in the working folder and gives its output. Each call is a new shell with no input, so ' +
    'cd and variables do not last. Prefer the file tools for reading, searching and editing. ' +
    'What a command leaves running is ended when you finish.',
  input,
  access: ({ command }) => ({ kind: 'shell', command }),
  async run({ command, timeout, run_in_background }, context) {
    if (run_in_background) return startJob(context, command, timeout ?? JOB_TIMEOUT_MS);
    const output = new Output(context);
    const timeoutMs = Math.min(timeout ?? DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS);
    let streamed = 0;
    const { exitCode, ending, remarks } = await execute(
      context,
      { command, timeoutMs, signal: context.signal },
      output,
      (text) => {
        if (streamed < MAX_STREAMED_CHARACTERS) context.output(text);
        streamed += text.length;
      },
    );
    const printed = stripVTControlCharacters(output.text()).trimEnd();
    const notes = [...(exitCode === 0 ? [] : [ending]), ...remarks].map((note) => `[${note}]`);
    return {
      content: [printed, ...notes].filter(Boolean).join('\n') || '(no output)',
      isError: exitCode !== 0,
      details: { kind: 'shell', command: firstLine(command), exitCode, outputFile: output.file },
    };
  },
});

/** Bash for a run that has a sandbox. Other runs do not pay for the two further inputs. */
export const sandboxedBash = defineTool({
  name: bash.name,
  description: bash.description,
  input: input.extend({
    allowed_domains: z
      .array(z.string().refine((host) => HOST.test(host), 'Give a host, such as example.com or example.com:8443'))
      .max(MAX_HOSTS)
      .optional()
      .describe('Hosts that the command must reach. Needs approval'),
    dangerouslyDisableSandbox: z.boolean().optional().describe('Run outside the sandbox. Needs approval'),
  }),
  access: ({ command, allowed_domains: hosts, dangerouslyDisableSandbox: outside }) => ({
    kind: 'shell',
    command,
    hosts,
    outside,
  }),
  run: (call, context) => bash.run(call, context),
});

interface Ending {
  readonly exitCode: number | null;
  readonly ending: string;
  readonly remarks: readonly string[];
}

async function execute(
  context: ToolContext,
  job: { readonly command: string } & Pick<ProcessRequest, 'timeoutMs' | 'signal' | 'onStart' | 'scope'>,
  output: Output,
  show?: (text: string) => void,
): Promise<Ending> {
  const run: Executor['run'] = (request) => context.executor?.run(request) ?? runProcess(request);
  const {
    exitCode,
    timedOut,
    stderr,
    remarks = [],
  } = await run({
    ...job,
    // One pipe keeps errors in their place among the output.
    command: `exec 2>&1; ${job.command}`,
    cwd: context.cwd,
    env: environmentOf(context),
    scope: job.scope ?? context.processes,
    onOutput(text) {
      output.add(text);
      show?.(text);
    },
  });
  if (exitCode === 127) output.add(stderr);
  const ended = (ending: string): Ending => ({ exitCode, ending, remarks });
  if (timedOut) return ended(`Timed out after ${formatDuration(job.timeoutMs)}, and was ended`);
  if (exitCode === null) return ended(job.signal.aborted ? 'Stopped' : 'Ended by a signal');
  return ended(`Exit code ${exitCode}`);
}

function environmentOf(context: RunContext): Environment {
  return { ...context.environment(), ...UNATTENDED, PWD: context.cwd };
}

async function startJob(context: ToolContext, command: string, timeoutMs: number): Promise<ToolResult> {
  if (!context.config().settings().allowsBackground) {
    throw new UserError('Background commands are turned off. Run it without run_in_background.');
  }
  const { jobs } = context;
  if (jobs.count(context.id) >= MAX_JOBS)
    throw new UserError(`${MAX_JOBS} background commands are running. Stop one first.`);
  const output = new Output(context);
  const outputFile = output.save();
  const id = `job-${output.id}`;
  // A worktree is committed, and a sandbox closed, when the run ends.
  const lasts = !context.isSubagent && !context.worktree && !context.executor?.isSandboxed;
  const signal = jobs.add(context.id, id, lasts);
  const pid = await new Promise<number | undefined>((onStart) => {
    void execute(context, { command, timeoutMs, signal, onStart, scope: lasts ? jobs.scope : undefined }, output)
      .then(({ ending, remarks }) => [`${ending}.`, ...remarks].join(' '), messageOf)
      .then((ending) => {
        onStart(undefined);
        jobs.remove(
          id,
          `Background command ${id} (${headline(command)}) has ended: ${ending} Its output is in ${outputFile}`,
        );
      });
  });
  // Only an agent that delegates has TaskStop. One sandboxed command cannot see another's processes.
  const canKill = pid !== undefined && process.platform !== 'win32' && !context.executor?.isSandboxed;
  const howToStop = canKill ? ` To stop it sooner: kill -- -${pid}` : '';
  const life = lasts
    ? 'It goes on after your answer, until the chat is stopped or closed. Its end does not wake you.'
    : 'It is ended when you finish, so do not finish in order to wait for it.';
  return {
    content: `Started as ${id}, with its output in ${outputFile}\n${life}${howToStop}`,
    details: { kind: 'shell', command: firstLine(command), exitCode: null, outputFile },
  };
}

function firstLine(command: string): string {
  return headline(command.trim().replace(/\n.*/s, ' …'), 160);
}
