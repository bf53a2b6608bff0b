import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { PermissionMode } from '../../../protocol/choices.ts';
import { UserError } from '../../system/errors.ts';
import { resolveWritten, shownPath } from '../../system/paths.ts';
import type { Environment, Workspace } from '../../system/workspace.ts';
import type { Hook } from '../hooks/hook.ts';
import type { Plugin } from '../plugins.ts';
import { parseRule, type Rule, rulesFrom, splitRules } from '../rules.ts';
import type { SettingsFile } from '../sources.ts';
import { assertReadable, type Layer, readLayer } from './layer.ts';
import { mergeSandbox, type SandboxSettings } from './sandbox.ts';

/** Every settings file and the command line's rules, merged. */
export interface Settings {
  /** The strongest first. */
  readonly layers: readonly Layer[];
  readonly allow: readonly Rule[];
  readonly ask: readonly Rule[];
  readonly deny: readonly Rule[];
  readonly defaultMode: { readonly mode: PermissionMode; readonly file: SettingsFile } | undefined;
  readonly additionalDirectories: readonly string[];
  /** The file that forbids `bypassPermissions`. */
  readonly bypassDisabledBy: string | undefined;
  readonly hooks: readonly Hook[];
  /** The file that turns off every hook but the managed ones. */
  readonly hooksDisabledBy: string | undefined;
  /** The environment of commands, hooks and servers. It never holds the model's key or address. */
  readonly env: Environment;
  readonly allowsBackground: boolean;
  readonly sandbox: SandboxSettings;
  readonly worktree: { readonly baseRef?: string; readonly symlinkDirectories: readonly string[] };
}

/** Throws a UserError when a limit cannot be read. */
export function mergeSettings(
  workspace: Workspace,
  files: readonly SettingsFile[],
  plugins: readonly Plugin[] = [],
): Settings {
  const layers = files.map(readLayer);
  for (const layer of layers) assertReadable(layer.file, layer.faults);
  const env = environmentOf(workspace, layers, plugins);
  const rules = (list: 'allow' | 'ask' | 'deny'): Rule[] =>
    layers.flatMap((layer) => rulesFrom(layer[list], shownPath(workspace.root, layer.file.path), layer.file.base));
  const mode = layers.find((layer) => layer.defaultMode);
  const hookSwitch = layers.find((layer) => layer.disableAllHooks !== undefined);
  const hooksOff = hookSwitch?.disableAllHooks ? hookSwitch.file : undefined;
  const keepsHooks = ({ file }: Layer): boolean => !hooksOff || (file.scope === 'managed' && file !== hooksOff);
  return {
    layers,
    allow: [...optionRules(workspace, 'allow', '--allowed-tools'), ...rules('allow')],
    ask: rules('ask'),
    deny: [...optionRules(workspace, 'deny', '--disallowed-tools'), ...rules('deny')],
    defaultMode: mode?.defaultMode && { mode: mode.defaultMode, file: mode.file },
    additionalDirectories: layers.flatMap(({ file, additionalDirectories }) =>
      additionalDirectories.map((dir) => resolveWritten(workspace.home, file.base, dir)),
    ),
    bypassDisabledBy: layers.find((layer) => layer.disableBypass)?.file.path,
    hooks: layers.filter(keepsHooks).flatMap((layer) => layer.hooks),
    hooksDisabledBy: hooksOff?.path,
    env,
    allowsBackground: !/^(1|true)$/i.test(env.CLAUDE_CODE_DISABLE_BACKGROUND_TASKS ?? ''),
    sandbox: mergeSandbox(workspace, files),
    worktree: {
      baseRef: layers.find((layer) => layer.baseRef)?.baseRef,
      symlinkDirectories: [...new Set(layers.flatMap((layer) => layer.symlinkDirectories))],
    },
  };
}

/** A value may use `~/` and the variables that are set before it, as in `"PATH": "~/bin:$PATH"`. */
function environmentOf(workspace: Workspace, layers: readonly Layer[], plugins: readonly Plugin[]): Environment {
  const env = { ...workspace.env };
  // Windows spells it Path, and takes the two for one.
  const path = (process.platform === 'win32' && Object.keys(env).find((name) => /^path$/i.test(name))) || 'PATH';
  const spelt = (name: string): string => (name === 'PATH' ? path : name);
  for (const { file, env: added } of layers.toReversed()) {
    const valueOf = (name: string): unknown => (name === 'CLAUDE_PROJECT_DIR' ? file.base : env[spelt(name)]);
    for (const [name, value] of Object.entries(added)) {
      env[spelt(name)] = value.replace(
        /(?<=^|:)~(?=\/)|\$\{(\w+)\}|\$([A-Z]\w*)/g,
        (slot, braced?: string, bare = '') => {
          const known = slot === '~' ? workspace.home : valueOf(braced ?? bare);
          return typeof known === 'string' ? known : slot;
        },
      );
    }
  }
  // Last on the PATH, so that no plugin replaces a program that the permission rules know.
  const bins = plugins.map(({ root }) => join(root, 'bin')).filter((folder) => existsSync(folder));
  return bins.length > 0 ? { ...env, [path]: [env[path] ?? [], bins].flat().join(delimiter) } : env;
}

function optionRules(workspace: Workspace, list: 'allow' | 'deny', option: string): Rule[] {
  const texts = workspace.overrides[list].flatMap(splitRules);
  const wrong = texts.find((text) => !parseRule(text));
  if (wrong) throw new UserError(`"${wrong}" in ${option} is not a rule. Write it as Tool or Tool(pattern).`);
  return rulesFrom(texts, option, workspace.root);
}
