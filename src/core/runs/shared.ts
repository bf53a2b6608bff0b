import type { Update } from '../../protocol/commands.ts';
import type { ConductedKind } from '../../protocol/launch.ts';
import type { Host } from '../host.ts';
import type { Provider } from '../model/provider.ts';
import type { Scheduler } from '../model/scheduler.ts';
import type { Workspace } from '../workspace.ts';
import type { Limits } from './api.ts';
import type { Budget } from './budget.ts';
import type { Conductor } from './conduct.ts';
import type { PromptDesk } from './desk.ts';
import type { ConversationLog } from './log.ts';
import type { Slots } from './slots.ts';

/** What all conversations of an engine share. */
export interface Commons {
  readonly host: Host;
  readonly scheduler: Scheduler;
  readonly desk: PromptDesk;
  readonly conductors: Readonly<Record<ConductedKind, () => Promise<Conductor>>>;
  /** The chats whose SessionStart hooks have fired. */
  readonly sessions: Set<string>;
  readonly emit: (update: Update) => void;
}

/** What all runs of a conversation share. */
export interface Shared extends Commons {
  readonly workspace: Workspace;
  readonly limits: Limits;
  readonly provider: Provider;
  readonly log: ConversationLog;
  readonly budget: Budget;
  readonly slots: Slots;
}
