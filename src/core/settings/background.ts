import type { Workspace } from '../workspace.ts';
import { childEnvironment } from './settings.ts';

export function allowsBackground(workspace: Workspace): boolean {
  return !/^(1|true)$/i.test(childEnvironment(workspace).CLAUDE_CODE_DISABLE_BACKGROUND_TASKS ?? '');
}
