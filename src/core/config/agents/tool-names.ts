import { folded, nearestAmong } from '../../system/spelling.ts';

export interface ToolName {
  readonly name: string;
  readonly doc: string;
  /** A rule that allows only some of its calls. */
  readonly example?: string;
  /** It exists to change files. */
  readonly writes?: boolean;
  /** An agent with no `tools` field gets it only where it is needed. */
  readonly occasional?: boolean;
}

export const TOOL_NAMES: readonly ToolName[] = [
  { name: 'Read', doc: 'Reads a file.', example: 'Read(src/**)' },
  { name: 'Grep', doc: 'Searches the content of files.' },
  { name: 'Glob', doc: 'Finds files by name.' },
  { name: 'Edit', doc: 'Replaces text in a file.', example: 'Edit(tests/**)', writes: true },
  { name: 'Write', doc: 'Creates or overwrites a file.', example: 'Write(docs/**)', writes: true },
  { name: 'NotebookEdit', doc: 'Changes a cell of a Jupyter notebook.', writes: true },
  { name: 'Bash', doc: 'Runs a shell command.', example: 'Bash(git diff:*)' },
  { name: 'WebFetch', doc: 'Reads a web page.', example: 'WebFetch(domain:nodejs.org)' },
  { name: 'WebSearch', doc: 'Searches the web.' },
  { name: 'TodoWrite', doc: 'Keeps a task list that the user sees.' },
  { name: 'Skill', doc: 'Loads a skill when it is needed.' },
  { name: 'AskUserQuestion', doc: 'Asks the user to choose. It fails in the background.' },
  {
    name: 'Agent',
    doc: 'Starts subagents. A subagent has it only if `tools` lists it.',
    example: 'Agent(Explore, Plan)',
  },
  { name: 'SendMessage', doc: 'Steers a running subagent, or resumes one that has ended.' },
  { name: 'TaskStop', doc: 'Stops a subagent or a background command.' },
  { name: 'ListMcpResourcesTool', doc: 'Lists the resources of MCP servers.', occasional: true },
  { name: 'ReadMcpResourceTool', doc: 'Reads a resource of an MCP server.', occasional: true },
  { name: 'TaskCreate', doc: 'Adds a task to the task list.', occasional: true },
  { name: 'TaskUpdate', doc: 'Changes or deletes a task.', occasional: true },
  { name: 'TaskGet', doc: 'Reads a task.', occasional: true },
  { name: 'TaskList', doc: 'Lists the tasks.', occasional: true },
  { name: 'LSP', doc: 'Asks the editor for definitions, references and diagnostics.', occasional: true },
  { name: 'ExitPlanMode', doc: 'In a chat, asks the user to approve a plan and end plan mode.', occasional: true },
];

/** Tools that are gone, each with the one that does its work now. */
export const FORMER_TOOLS: ReadonlyMap<string, string> = new Map([
  ['LS', 'Glob'],
  ['MultiEdit', 'Edit'],
  ['NotebookRead', 'Read'],
  ['TodoRead', 'TodoWrite'],
  ['BashOutput', 'Bash'],
  ['KillBash', 'TaskStop'],
  ['KillShell', 'TaskStop'],
]);

/** Valid in a file that is shared with Claude Code, and without effect in Deputy. */
export const CLAUDE_CODE_TOOLS: ReadonlySet<string> = new Set(
  `TaskOutput PowerShell Monitor ToolSearch EnterPlanMode
  EnterWorktree ExitWorktree`.split(/\s+/),
);

const SPELLINGS = new Map([...TOOL_NAMES.map(({ name }) => name), 'Task'].map((name) => [folded(name), name]));

/** The usual spelling of a built-in tool, which `Task` is as another name for `Agent`. */
export function builtInSpelling(name: string): string | undefined {
  return SPELLINGS.get(folded(name));
}

const nearestTool = nearestAmong(TOOL_NAMES.map(({ name }) => name));

/** The built-in tool that an unknown name looks like. */
export function misspeltTool(name: string): string | undefined {
  if (builtInSpelling(name) || FORMER_TOOLS.has(name) || CLAUDE_CODE_TOOLS.has(name)) return undefined;
  return nearestTool(name);
}
