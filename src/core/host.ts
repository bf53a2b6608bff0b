import type { Provider } from './model/provider.ts';

/** The editor's open files. The command line has none. Paths are absolute, with links resolved. */
export interface Documents {
  /** The text of a file that has unsaved edits. */
  unsaved(path: string): string | undefined;
  /**
   * Replaces an open file's text as one edit that the user can undo, and saves the file unless it had unsaved
   * edits. Gives false when the file is not open.
   */
  replace(path: string, text: string): Promise<boolean>;
}

export interface Git {
  /** The git program. */
  readonly path: string;
  addWorktree(repository: string, worktree: { path: string; branch: string; commit: string }): Promise<void>;
  /** Removes a clean worktree. */
  removeWorktree(repository: string, path: string): Promise<void>;
}

/** All that differs between the editor and the command line. */
export interface Host {
  /** Whether somebody can answer prompts. */
  readonly interactive: boolean;
  readonly documents: Documents;
  /** Throws a UserError when no model is set up. */
  provider(): Promise<Provider>;
  /** The ripgrep program. */
  ripgrep(): Promise<string>;
  git(): Promise<Git>;
}
