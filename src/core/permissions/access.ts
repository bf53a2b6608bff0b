/** What a call touches, which is all that permissions need to know of it. Paths are absolute, links unresolved. */
export type Access =
  /** `inOrder` is for a call that changes the run itself, so that it does not run beside others. */
  | { readonly kind: 'none'; readonly inOrder?: true }
  | { readonly kind: 'read'; readonly path: string }
  | { readonly kind: 'write'; readonly path: string }
  | ShellAccess
  | { readonly kind: 'fetch'; readonly url: string }
  | { readonly kind: 'search'; readonly query: string }
  /** `aliases` are other names that stand for it. `approves` are the calls that a skill would let through unasked. */
  | { readonly kind: 'skill'; readonly name: string; readonly aliases?: Names; readonly approves?: Names }
  | { readonly kind: 'agent'; readonly name: string; readonly aliases?: Names }
  | { readonly kind: 'mcp'; readonly readOnly?: boolean };

type Names = readonly string[];

export interface ShellAccess {
  readonly kind: 'shell';
  readonly command: string;
  /** What the command asks of a sandbox: to reach these hosts, or to run outside it. */
  readonly hosts?: readonly string[];
  readonly outside?: boolean;
}
