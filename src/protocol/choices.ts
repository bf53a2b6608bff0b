// The closed sets of values that agent files, the command line and the views share.

export const PERMISSION_MODES = ['default', 'acceptEdits', 'plan', 'auto', 'dontAsk', 'bypassPermissions'] as const;
export type PermissionMode = (typeof PERMISSION_MODES)[number];

export const MODEL_ALIASES = ['sonnet', 'opus', 'haiku', 'fable'] as const;
export type ModelAlias = (typeof MODEL_ALIASES)[number];

export const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'] as const;
export type Effort = (typeof EFFORTS)[number];

export const COLORS = ['red', 'blue', 'green', 'yellow', 'purple', 'orange', 'pink', 'cyan'] as const;
export type Color = (typeof COLORS)[number];

/** What a provider speaks. */
export const APIS = ['anthropic', 'openai-chat', 'openai-responses', 'bedrock', 'vertex', 'vscode'] as const;
export type Api = (typeof APIS)[number];
