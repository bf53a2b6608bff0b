import { resolve } from 'node:path';
import type { Agent } from '../config/agents/agent.ts';
import type { Config } from '../config/config.ts';
import { namesTool } from '../config/rules.ts';
import { resolveLinks } from '../system/paths.ts';
import { type FileUse, isLockedSecret, pathScopeOn, restricts } from './files.ts';
import { resolvePath } from './paths.ts';
import { rulesInForce } from './policy.ts';

/** Gives a test of whether a search or a review may show a file: reading it is not limited, and it is no secret. */
export function visibility(config: Config, agent?: Agent, cwd = config.workspace.root): (path: string) => boolean {
  const { workspace } = config;
  const mirror = cwd === workspace.root ? undefined : { worktree: resolveLinks(cwd), checkout: workspace.root };
  const rules = { ...rulesInForce(config, agent), workspace, mirror };
  const limits = [...rules.deny, ...rules.ask].filter(
    (rule) => rule.spec !== undefined && (namesTool(rule, 'Read') || namesTool(rule, 'Grep')),
  );
  return (path) => {
    const use: FileUse = { ...resolvePath(resolve(cwd, path)), kind: 'read', tool: 'Grep' };
    if (limits.some((rule) => restricts(rule, use, rules))) return false;
    return !isLockedSecret(use, rules) && !pathScopeOn(use, rules);
  };
}
