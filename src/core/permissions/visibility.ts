import { resolve } from 'node:path';
import type { Agent } from '../definitions/agent.ts';
import type { Workspace } from '../workspace.ts';
import { type FileUse, isLockedSecret, pathScopeOn, restricts } from './files.ts';
import { placeOf, resolveLinks } from './places.ts';
import { rulesInForce } from './policy.ts';
import { namesTool } from './rule.ts';

/** Gives a test of whether a search or a review may show a file: reading it is not limited, and it is no secret. */
export function visibility(workspace: Workspace, agent?: Agent, cwd = workspace.root): (path: string) => boolean {
  const mirror = cwd === workspace.root ? undefined : { worktree: resolveLinks(cwd), checkout: workspace.root };
  const rules = { ...rulesInForce(workspace, agent), workspace, mirror };
  const limits = [...rules.deny, ...rules.ask].filter(
    (rule) => rule.spec !== undefined && (namesTool(rule, 'Read') || namesTool(rule, 'Grep')),
  );
  return (path) => {
    const use: FileUse = { ...placeOf(resolve(cwd, path)), kind: 'read', tool: 'Grep' };
    if (limits.some((rule) => restricts(rule, use, rules))) return false;
    return !isLockedSecret(use, rules) && !pathScopeOn(use, rules);
  };
}
