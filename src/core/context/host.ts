import type { ProviderRecord } from '../../protocol/events.ts';
import type { Feature } from '../config/trust.ts';
import type { Provider } from '../model/provider.ts';
import type { Git } from '../system/git.ts';
import type { LanguageServices } from './language.ts';

/** A way in which files store text. */
export interface Encoding {
  readonly name: string;
  decode(bytes: Uint8Array): Promise<string>;
  encode(text: string): Promise<Uint8Array>;
}

/** The editor's open files. The command line has none. Paths are absolute, with links resolved. */
export interface Documents {
  /** The text of a file that has unsaved edits. */
  unsaved(path: string): string | undefined;
  unsavedPaths?(): string[];
  /** The encoding in which the editor would open a file, unless that is UTF-8. `isAscii` says that nothing can be detected. */
  encoding?(path: string, isAscii: boolean): Promise<Encoding | undefined>;
  /**
   * Replaces an open file's text as one edit that the user can undo, and saves the file unless it had unsaved
   * edits. Gives false when the file is not open.
   */
  replace(path: string, text: string): Promise<boolean>;
}

/** What signing in to an MCP server needs of the front end. */
export interface OAuthHost {
  readonly secrets: {
    get(key: string): PromiseLike<string | undefined>;
    store(key: string, value: string): PromiseLike<void>;
    delete(key: string): PromiseLike<void>;
  };
  openBrowser(url: string): Promise<void>;
  /** The address at which the user's browser reaches one on this machine, which may be a remote one. */
  reachable?(url: string): Promise<string>;
}

export interface EarlierProvider extends ProviderRecord {
  /** The names and ids of the models that the conversation has used. */
  readonly models: readonly string[];
  /** A run has stopped for a fault of its set-up or its server, so the user may have set up another for it. */
  readonly failed: boolean;
}

/** All that differs between the editor and the command line. */
export interface Host {
  /** Whether somebody can answer prompts. */
  readonly interactive: boolean;
  readonly documents: Documents;
  readonly oauth?: OAuthHost;
  /** The command line has none. */
  readonly language?: LanguageServices;
  /**
   * The provider for a new conversation, or for one that has run on `earlier`. It is another than `earlier` only if
   * the user has asked for that. Throws a UserError when no model is set up.
   */
  provider(earlier?: EarlierProvider): Promise<Provider>;
  /**
   * Throws a UserError unless the user trusts these parts of the project, and with `mayAsk` asks first. The editor has
   * none, since nothing runs there until the whole workspace is trusted.
   */
  requireTrust?(features: readonly Feature[], mayAsk: boolean): Promise<void>;
  /** The ripgrep program. */
  ripgrep(): Promise<string>;
  git(): Promise<Git>;
}
