import { join } from 'node:path';
import { applyEdits, modify } from 'jsonc-parser';
import { type JsonFile, parseJsonFile } from '../../system/json.ts';
import { updateFile } from '../../system/update.ts';
import { recordOf } from '../../system/values.ts';
import type { Workspace } from '../../system/workspace.ts';
import { trustRules } from '../trust.ts';
import { assertReadable } from './layer.ts';

/** Adds allow rules to the main checkout's local settings, and keeps the file's comments and layout. */
export function saveAllowRules(workspace: Workspace, rules: readonly string[]): void {
  const path = join(workspace.root, '.claude', 'settings.local.json');
  updateFile(path, (text = '') => {
    const file = parseJsonFile(path, text.replace(/^\uFEFF/, ''));
    assertReadable(file);
    const before = [recordOf(file.data.permissions).allow ?? []].flat();
    const added = rules.filter((rule) => !before.includes(rule));
    // First, so that no other process finds a rule that is not yet trusted.
    trustRules(workspace, path, added);
    return withAllowRules(file, before, added);
  });
}

function withAllowRules(file: JsonFile, before: readonly unknown[], added: readonly string[]): string {
  let text = file.text.trim() ? file.text : '{}\n';
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = { insertSpaces: !indent.includes('\t'), tabSize: indent.length };
  const set = (at: (string | number)[], value: unknown): void => {
    text = applyEdits(text, modify(text, ['permissions', ...at], value, { formattingOptions }));
  };
  if (Array.isArray(recordOf(file.data.permissions).allow)) for (const rule of added) set(['allow', -1], rule);
  else set(['allow'], [...before, ...added]);
  return text;
}
