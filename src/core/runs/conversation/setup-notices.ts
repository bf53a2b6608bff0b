import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unsupportedIn } from '../../config/unsupported.ts';
import type { RunContext } from '../../context/run-context.ts';
import { shownPath } from '../../system/paths.ts';
import { sha256 } from '../../system/text.ts';

/**
 * Tells the user what of their set-up has no effect, each thing once in a project. A missing plugin is named in every
 * conversation, since it may be a guard.
 */
export function announceSetup(context: RunContext): void {
  const config = context.config();
  const { root, projectStore } = config.workspace;
  const warn = (text: string): void => context.record({ type: 'notice', level: 'warning', text });
  for (const text of config.missingPlugins) warn(text);
  const folder = join(projectStore, 'notices');
  for (const { file, message } of unsupportedIn(config)) {
    const text = `${shownPath(root, file)}: ${message}`;
    const mark = join(folder, sha256(text));
    if (existsSync(mark)) continue;
    warn(text);
    mkdirSync(folder, { recursive: true });
    writeFileSync(mark, '');
  }
}
