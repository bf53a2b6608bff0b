// The manifest gives the model's settings and the budget the scope `application`, so no workspace can set them.
import * as vscode from 'vscode';
import * as z from 'zod';
import type { Limits } from '../../core/engine.ts';
import { GuidedError } from './next-step.ts';

const SETTINGS = {
  'model.provider': z.enum(['api', 'vscode']),
  'model.url': z.string().trim(),
  'model.aliases': z.record(z.string(), z.string().trim().min(1)),
  'model.silenceSeconds': z.number().min(0).max(2_000_000),
  'limits.budgetUsd': z.number().positive(),
  'limits.concurrency': z.int().min(1),
  'limits.depth': z.int().min(1),
  'limits.retries': z.int().min(0),
};

type Name = keyof typeof SETTINGS;
type Value<Key extends Name> = z.infer<(typeof SETTINGS)[Key]>;

export function setting<Key extends Name>(name: Key): Value<Key> {
  const parsed = SETTINGS[name].safeParse(vscode.workspace.getConfiguration('deputy').get(name));
  if (!parsed.success) throw wrongSetting(name, parsed.error.issues[0]?.message ?? '');
  return parsed.data as Value<Key>;
}

/** With no value, the setting returns to its default. */
export async function saveSetting<Key extends Name>(name: Key, value?: Value<Key>): Promise<void> {
  const settings = vscode.workspace.getConfiguration('deputy');
  if (value === undefined && settings.inspect(name)?.globalValue === undefined) return;
  await settings.update(name, value, vscode.ConfigurationTarget.Global);
}

function wrongSetting(name: Name, reason: string): GuidedError {
  return new GuidedError(vscode.l10n.t('The setting {0} cannot be used. {1}', `deputy.${name}`, reason), {
    title: vscode.l10n.t('Open Settings'),
    command: 'workbench.action.openSettings',
    arguments: [`deputy.${name}`],
  });
}

export function limits(): Limits {
  return {
    budgetUsd: setting('limits.budgetUsd'),
    concurrency: setting('limits.concurrency'),
    depth: setting('limits.depth'),
    retries: setting('limits.retries'),
  };
}
