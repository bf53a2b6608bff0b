// Claude Code's `sandbox` settings.

import * as z from 'zod';
import { resolveWritten, shownPath, slashed } from '../../system/paths.ts';
import type { SandboxOptions } from '../../system/sandbox.ts';
import { recordOf } from '../../system/values.ts';
import type { Workspace } from '../../system/workspace.ts';
import { type Rule, rulesFrom } from '../rules.ts';
import type { SettingsFile } from '../sources.ts';
import { assertReadable } from './layer.ts';

export interface SandboxSettings {
  /** True confines every command, and false none. By default, only those in a worktree that nobody approved. */
  readonly enabled: boolean | undefined;
  /** Whether a confined command needs no approval. By default it needs none in a worktree. */
  readonly autoAllow: boolean | undefined;
  readonly isRequired: boolean;
  readonly mayLeave: boolean;
  readonly excludedCommands: readonly Rule[];
  /** `Read` and `Edit` rules that bind only programs. */
  readonly deny: readonly Rule[];
  /** Absolute paths. */
  readonly allowRead: readonly string[];
  readonly allowWrite: readonly string[];
  readonly allowedDomains: readonly string[];
  readonly isStrict: boolean;
  readonly options: SandboxOptions;
}

const flag = z.boolean().optional();
const texts = z.array(z.string().trim().min(1)).default([]);
const schema = z.object({
  enabled: flag,
  failIfUnavailable: flag,
  autoAllowBashIfSandboxed: flag,
  allowUnsandboxedCommands: flag,
  enableWeakerNestedSandbox: flag,
  excludedCommands: texts,
  filesystem: z
    .object({ allowRead: texts, allowWrite: texts, denyRead: texts, denyWrite: texts, deny: texts, ask: texts })
    .prefault({}),
  network: z
    .object({
      allowedDomains: texts,
      deniedDomains: texts,
      strictAllowlist: flag,
      allowUnixSockets: texts,
      allowAllUnixSockets: flag,
      allowLocalBinding: flag,
    })
    .prefault({}),
});

type Written = z.infer<typeof schema> & { readonly file: SettingsFile };

/** The files come strongest first. Throws a UserError when a setting cannot be read. */
export function mergeSandbox(workspace: Workspace, files: readonly SettingsFile[]): SandboxSettings {
  const all = files.flatMap(read);
  const first = (pick: (each: Written) => boolean | undefined): boolean | undefined =>
    all.map(pick).find((value) => value !== undefined);
  const rules = ({ file }: Written, list: readonly string[]): Rule[] =>
    rulesFrom(list, shownPath(workspace.root, file.path), file.base);
  const paths = (list: 'allowRead' | 'allowWrite'): string[] =>
    all.flatMap(({ file, filesystem }) => filesystem[list].map((path) => absolute(path, file, workspace)));
  const denials = (each: Written, tool: string, list: readonly string[]): Rule[] =>
    rules(
      each,
      list.map((text) =>
        /^(Read|Edit)\(/.test(text) ? text : `${tool}(/${slashed(absolute(text, each.file, workspace))})`,
      ),
    );
  return {
    enabled: first((each) => each.enabled),
    autoAllow: first((each) => each.autoAllowBashIfSandboxed),
    isRequired: first((each) => each.failIfUnavailable) ?? false,
    mayLeave: all.every((each) => each.allowUnsandboxedCommands !== false),
    excludedCommands: all.flatMap((each) =>
      rules(
        each,
        each.excludedCommands.map((text) => (/[\s*]/.test(text) ? `Bash(${text})` : `Bash(${text}:*)`)),
      ),
    ),
    deny: all.flatMap((each) => {
      const { denyRead, denyWrite, deny, ask } = each.filesystem;
      return [...denials(each, 'Read', [...denyRead, ...deny, ...ask]), ...denials(each, 'Edit', denyWrite)];
    }),
    allowRead: paths('allowRead'),
    allowWrite: paths('allowWrite'),
    allowedDomains: all.flatMap(({ network }) => network.allowedDomains),
    isStrict: all.some(({ network }) => network.strictAllowlist),
    options: {
      deniedDomains: all.flatMap(({ network }) => network.deniedDomains),
      allowUnixSockets: all.flatMap(({ network }) => network.allowUnixSockets),
      allowAllUnixSockets: first(({ network }) => network.allowAllUnixSockets),
      allowLocalBinding: first(({ network }) => network.allowLocalBinding),
      enableWeakerNestedSandbox: first((each) => each.enableWeakerNestedSandbox),
    },
  };
}

function read(file: SettingsFile): Written[] {
  if (file.data.sandbox == null) return [];
  const { data, error } = schema.safeParse(file.data.sandbox);
  const faults = (error?.issues ?? []).map((issue) => {
    const path = ['sandbox', ...issue.path.filter((key) => typeof key !== 'symbol')];
    return { path, message: `${path.join('.')} is not valid (${issue.message}).` };
  });
  assertReadable(file, faults);
  return data ? [{ ...data, file }] : [];
}

/** Unlike in a rule, one slash begins an absolute path here. */
function absolute(path: string, file: SettingsFile, { home }: Workspace): string {
  return resolveWritten(home, file.base, path.replace(/\/\*\*$/, '/'));
}

/** The settings of one file that give commands more room, for which a project needs trust. */
export function looseningsIn({ data }: SettingsFile): string[] {
  const { filesystem, network, ...top } = recordOf(data.sandbox);
  return Object.entries({ ...top, ...recordOf(filesystem), ...recordOf(network) })
    .filter(([key, value]) =>
      /^(enabled|failIfUnavailable)$/.test(key)
        ? value === false
        : /^(allow(?!Unsandboxed)|auto|excluded|enableWeaker)/.test(key) && [value].flat().some(Boolean),
    )
    .map(([key, value]) => `${key} ${JSON.stringify(value)}`);
}
