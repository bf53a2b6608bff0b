import { dirname, join, relative, resolve } from 'node:path';
import { pluginsOf } from '../config/config.ts';
import { rulesFrom } from '../config/rules.ts';
import { memoryDir } from '../context/memory.ts';
import type { RunContext } from '../context/run-context.ts';
import { type Policy, rulesInForce } from '../permissions/policy.ts';
import { isInside, resolveLinks } from '../system/paths.ts';

/** What a run's calls are judged by at this moment. */
export function policyOf(context: RunContext): Policy {
  const { workspace, worktree } = context;
  const agent = context.agent();
  const config = context.config();
  const settings = config.settings();
  const rules = rulesInForce(config, agent);
  const memory = memoryDir(config, agent);
  const cwd = worktree ? resolveLinks(context.cwd) : context.cwd;
  const mirror = worktree && {
    worktree: resolveLinks(worktree.path),
    checkout: resolve(workspace.root, relative(context.cwd, worktree.path)),
  };
  const others = [...workspace.folders.slice(1), ...settings.additionalDirectories.map((dir) => resolveLinks(dir))];
  const inWorktree = (folder: string): string =>
    mirror && isInside(mirror.checkout, folder) ? join(mirror.worktree, relative(mirror.checkout, folder)) : folder;
  return {
    ...rules,
    allow: [...rules.allow, ...rulesFrom(context.grants(), 'what the user granted', workspace.root)],
    workspace,
    mirror,
    mode: context.mode(),
    cwd,
    folders: [cwd, ...others.map(inWorktree)],
    // A project could bring a link in place of the folder, so only the user's own links are followed.
    memoryDir: memory && agent.memory === 'user' ? resolveLinks(memory) : memory,
    readable() {
      const skills = config
        .skills()
        .flatMap(({ kind, file, fault }) => (kind === 'skill' && !fault ? dirname(file) : []));
      const own = [context.outputDir, ...skills, ...pluginsOf(config.sources).map(({ root }) => root)];
      const linked = mirror ? settings.worktree.symlinkDirectories.map((dir) => join(mirror.checkout, dir)) : [];
      return [...own.map((dir) => resolveLinks(dir)), ...linked.filter((dir) => isInside(mirror?.checkout ?? '', dir))];
    },
  };
}
