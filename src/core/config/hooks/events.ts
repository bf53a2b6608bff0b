export interface HookEvent {
  readonly name: string;
  readonly doc: string;
  /** False for an event that is valid in a file but that only Claude Code has. */
  readonly fired: boolean;
  /** The field of the payload that a matcher tests. Absent means that matchers are ignored. */
  readonly matches?: string;
  /** Whether exit status 2 stops what was about to happen, or reaches the model. */
  readonly blocks?: boolean;
  /** Whether plain text on stdout is added to the model's context. */
  readonly informs?: boolean;
}

const FIRED = [
  {
    name: 'PreToolUse',
    doc: 'Before a tool call. Exit status 2 refuses the call, and the model reads stderr.',
    matches: 'tool_name',
    blocks: true,
  },
  {
    name: 'PermissionRequest',
    doc: 'Before the user is asked about a tool call. The hook may answer in their place.',
    matches: 'tool_name',
    blocks: true,
  },
  {
    name: 'PostToolUse',
    doc: 'After a tool call has succeeded. With exit status 2 the model reads stderr.',
    matches: 'tool_name',
    blocks: true,
  },
  {
    name: 'PostToolUseFailure',
    doc: 'After a tool call has failed. With exit status 2 the model reads stderr.',
    matches: 'tool_name',
    blocks: true,
  },
  {
    name: 'UserPromptSubmit',
    doc: "Before the model gets the user's message. Stdout is added to it, and exit status 2 refuses it.",
    blocks: true,
    informs: true,
  },
  {
    name: 'UserPromptExpansion',
    doc: 'Before a command or skill that the user typed is expanded. Stdout is added to it, and exit status 2 refuses it.',
    matches: 'command_name',
    blocks: true,
    informs: true,
  },
  {
    name: 'SessionStart',
    doc: "When a conversation starts or resumes. Stdout is added to the model's context.",
    matches: 'source',
    informs: true,
  },
  { name: 'SessionEnd', doc: 'When a conversation closes.', matches: 'reason' },
  {
    name: 'Stop',
    doc: "When the main conversation has answered. Exit status 2 makes it go on. In a subagent's file it means SubagentStop.",
    blocks: true,
  },
  { name: 'SubagentStart', doc: 'When a subagent starts. It can add context and cannot block.', matches: 'agent_type' },
  {
    name: 'SubagentStop',
    doc: 'When a subagent has answered. Exit status 2 makes it go on, or in a flat entry rejects its result.',
    matches: 'agent_type',
    blocks: true,
  },
  { name: 'PreCompact', doc: 'Before a long history is replaced by a summary.', matches: 'trigger' },
  { name: 'PostCompact', doc: 'After a long history was replaced by a summary.', matches: 'trigger' },
  { name: 'Notification', doc: 'When a run waits for the user.', matches: 'notification_type' },
] as const satisfies readonly Omit<HookEvent, 'fired'>[];

const NOT_FIRED = `PostToolBatch StopFailure Interrupt PreModelSwitch PostModelSwitch PermissionDenied
  Setup TeammateIdle TaskCreated TaskCompleted Elicitation ElicitationResult ConfigChange WorktreeCreate WorktreeRemove
  InstructionsLoaded CwdChanged FileChanged DirectoryAdded MessageDisplay PreSkillShellCommand`.split(/\s+/);

/** An event that Deputy fires. */
export type HookEventName = (typeof FIRED)[number]['name'];

export const HOOK_EVENTS: readonly HookEvent[] = [
  ...FIRED.map((event) => ({ ...event, fired: true })),
  ...NOT_FIRED.map((name) => ({ name, doc: 'An event of Claude Code that Deputy does not fire.', fired: false })),
];

export function hookEvent(name: string): HookEvent | undefined {
  return HOOK_EVENTS.find((event) => event.name === name);
}
