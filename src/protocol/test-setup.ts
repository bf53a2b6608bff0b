// How an attempt at a test case differs from an ordinary run. The run's descendants have the same set-up.

/** An agent file's text, in place of what is on disk. Without `text` the file counts as absent. */
export interface AgentVersion {
  readonly file: string;
  readonly text?: string;
}

/** A stand-in for an MCP tool. */
export interface MockTool {
  readonly name: string;
  /** A `fixed` mock answers with `text`. For an `agent` mock, a model answers as `text` tells it to. */
  readonly type: 'fixed' | 'agent';
  readonly text: string;
  readonly error: boolean;
}

export interface TestSetup {
  /** The throw-away folder, and the place in it where the run works. */
  readonly folder?: { readonly path: string; readonly cwd: string };
  /** The run ends with the model's first reply. No tool, hook or server runs. */
  readonly routing?: boolean;
  readonly agents?: readonly AgentVersion[];
  /** The plugin whose suite this is. It need not be installed. */
  readonly plugin?: { readonly name: string; readonly folder: string };
  readonly deny?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  readonly appendSystemPrompt?: string;
  readonly mocks?: readonly MockTool[];
}
