import { readdirSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { conversationOf } from '../../protocol/summary.ts';
import { pluginsOf } from '../config/config.ts';
import { hookLabel } from '../config/hooks/hook.ts';
import { type Rule, rulesFrom } from '../config/rules.ts';
import { memoryDir } from '../context/memory.ts';
import type { RunContext } from '../context/run-context.ts';
import { mirrorOf } from '../context/run-context.ts';
import { type Policy, rulesInForce } from '../permissions/policy.ts';
import { attempt, ifPresent } from '../system/errors.ts';
import { inWorktree, isInside, resolveLinks } from '../system/paths.ts';
import { once, recordOf } from '../system/values.ts';
import { worktreesDir } from '../system/workspace.ts';

/** What a run's calls are judged by at this moment. */
export function policyOf(context: RunContext): Policy {
  const { workspace, worktree } = context;
  const agent = context.agent();
  const config = context.config();
  const settings = config.settings();
  const rules = rulesInForce(config, agent);
  const memory = memoryDir(config, agent);
  const cwd = worktree ? resolveLinks(context.cwd) : context.cwd;
  const mirror = mirrorOf(context);
  const others = [...workspace.folders.slice(1), ...settings.additionalDirectories.map((dir) => resolveLinks(dir))];
  const ofSkills = (list: 'allow' | 'deny'): Rule[] =>
    context.skills().flatMap((use) => rulesFrom(use[list] ?? [], `/${use.name}`, workspace.root));
  return {
    ...rules,
    allow: [
      ...rules.allow,
      ...ofSkills('allow'),
      ...rulesFrom(context.grants(), 'what the user granted', workspace.root),
    ],
    deny: [...rules.deny, ...ofSkills('deny')],
    workspace,
    mirror,
    mode: context.mode(),
    cwd,
    folders: [cwd, ...others.map((folder) => inWorktree(folder, mirror))],
    // A project could bring a link in place of the folder, so only the user's own links are followed.
    memoryDir: memory && agent.memory === 'user' ? resolveLinks(memory) : memory,
    scripts: once(() => scriptsOf(context, cwd)),
    readable() {
      const skills = config
        .skills()
        .flatMap(({ kind, file, fault }) => (kind === 'skill' && !fault ? dirname(file) : []));
      const own = [
        context.outputDir,
        ...conversationWorktrees(context),
        ...skills,
        ...pluginsOf(config.sources).map(({ root }) => root),
      ];
      const linked = mirror
        ? settings.worktree.symlinkDirectories.flatMap((dir) => [join(workspace.root, dir), join(mirror.checkout, dir)])
        : [];
      return [...own.map((dir) => resolveLinks(dir)), ...linked.filter((dir) => isInside(mirror?.checkout ?? '', dir))];
    },
  };
}

/** Each word of a hook's or an inline server's command that names a file. */
function scriptsOf(context: RunContext, cwd: string): string[] {
  const { hooks, mcpServers } = context.agent();
  const commands = [
    ...[...context.config().settings().hooks, ...hooks].flatMap((hook) =>
      hook.action.type === 'command' ? hookLabel(hook) : [],
    ),
    ...mcpServers.map(({ inline }) => [recordOf(inline).command, recordOf(inline).args].flat().join(' ')),
  ];
  const words = commands.flatMap((command) =>
    command
      .replace(/["']/g, '')
      .replace(/>+\s*\S+/g, '')
      .split(/[\s;&|<()=]+/),
  );
  // A script that git ignores is missing from a worktree, where the agent must not supply its own.
  const isFile = (path: string): boolean => attempt(() => statSync(path).isFile()) ?? false;
  return [...new Set(words)]
    .map((word) =>
      resolve(
        cwd,
        word.replace(/^\$\{?CLAUDE_PROJECT_DIR\}?/, () => context.workspace.root),
      ),
    )
    .filter((path) => [path, resolve(context.workspace.root, relative(cwd, path))].some(isFile))
    .map((path) => resolveLinks(path));
}

/** A parent, and a reviewer that it starts, must be able to read what a child did. */
export function conversationWorktrees({ workspace, conversationId }: RunContext): string[] {
  const folder = resolveLinks(worktreesDir(workspace));
  const names = ifPresent(() => readdirSync(folder)) ?? [];
  return names.filter((name) => conversationOf(name) === conversationId).map((name) => join(folder, name));
}
