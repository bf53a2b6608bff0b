import { dirname, join, relative, resolve } from 'node:path';
import { memoryDir } from '../context/memory.ts';
import { findSkills } from '../definitions/skills.ts';
import { resolveLinks } from '../permissions/places.ts';
import { type Policy, rulesInForce } from '../permissions/policy.ts';
import { rulesFrom } from '../permissions/rule.ts';
import type { RunScope } from '../scope.ts';
import { loadSettings } from '../settings/settings.ts';
import { isInside } from '../workspace.ts';

/** What a run's calls are judged by at this moment. */
export function policyOf(run: RunScope): Policy {
  const { workspace, worktree } = run;
  const agent = run.agent();
  const settings = loadSettings(workspace);
  const rules = rulesInForce(workspace, agent);
  const memory = memoryDir(workspace, agent);
  const cwd = worktree ? resolveLinks(run.cwd) : run.cwd;
  const mirror = worktree && {
    worktree: resolveLinks(worktree.path),
    checkout: resolve(workspace.root, relative(run.cwd, worktree.path)),
  };
  const others = [...workspace.folders.slice(1), ...settings.additionalDirectories.map((dir) => resolveLinks(dir))];
  const inWorktree = (folder: string): string =>
    mirror && isInside(mirror.checkout, folder) ? join(mirror.worktree, relative(mirror.checkout, folder)) : folder;
  return {
    ...rules,
    allow: [...rules.allow, ...rulesFrom(run.grants(), 'what the user granted', workspace.root)],
    workspace,
    mirror,
    mode: run.mode(),
    cwd,
    folders: [cwd, ...others.map(inWorktree)],
    // A project could bring a link in place of the folder, so only the user's own links are followed.
    memoryDir: memory && agent.memory === 'user' ? resolveLinks(memory) : memory,
    readable() {
      const own = [run.outputDir, ...findSkills(workspace).map((skill) => dirname(skill.file))];
      const linked = mirror ? settings.worktree.symlinkDirectories.map((dir) => join(mirror.checkout, dir)) : [];
      return [...own.map((dir) => resolveLinks(dir)), ...linked.filter((dir) => isInside(mirror?.checkout ?? '', dir))];
    },
  };
}
