import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Files, Project } from './project.ts';

/** Lays a plugin out as Claude Code installs it for the user, switches it on, and gives its root. */
export function installPlugin(project: Project, name: string, files: Files, enabled = true): string {
  const claude = join(project.home, '.claude');
  const root = join(claude, 'plugins/cache/market', name, '1.0.0');
  const [registry, settings] = [join(claude, 'plugins/installed_plugins.json'), join(claude, 'settings.json')];
  const read = (file: string) => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {});
  const id = `${name}@market`;
  project.write({
    ...Object.fromEntries(Object.entries(files).map(([file, content]) => [join(root, file), content])),
    [registry]: { version: 2, plugins: { ...read(registry).plugins, [id]: [{ scope: 'user', installPath: root }] } },
    [settings]: { ...read(settings), enabledPlugins: { ...read(settings).enabledPlugins, [id]: enabled } },
  });
  return root;
}

/** The value of `hooks` for one command. */
export function hookOn(event: string, command: string, matcher?: string): object {
  return { [event]: [{ matcher, hooks: [{ type: 'command', command }] }] };
}
