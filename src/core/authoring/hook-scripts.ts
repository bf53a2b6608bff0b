import { resolve } from 'node:path';
import type { Workspace } from '../system/workspace.ts';

export interface HookScript {
  /** As it is written in the command. */
  readonly word: string;
  readonly path: string;
  /** It is started directly, not through an interpreter. */
  readonly direct: boolean;
}

const INTERPRETER = /^(?:(?:ba|z)?sh|node|bun|tsx|python[\d.]*|ruby|perl|pwsh|uv run)[ \t]+/;
const WORD = /^(?:"[^"]*"|'[^']*'|[^\s;&|<>()"'])+/;

/** The script that a hook's command starts with, where that is plain without running a shell. */
export function hookScripts({ root, home }: Workspace, command: string, pluginRoot?: string): HookScript[] {
  const rest = command.trim().replace(INTERPRETER, '');
  const direct = rest === command.trim();
  const word = WORD.exec(rest)?.[0] ?? '';
  const [, variable, path = ''] =
    /^(~(?=\/)|\$\{?(?:HOME|CLAUDE_PROJECT_DIR|CLAUDE_PLUGIN_ROOT)\b\}?)?(.*)/s.exec(word.replace(/["']/g, '')) ?? [];
  const isScript = path.includes('/') || (!direct && /\.\w+$/.test(path));
  if (!isScript || /^-|[$*?`=]/.test(path)) return [];
  const base = variable?.includes('PLUGIN') ? pluginRoot : variable && !variable.includes('CLAUDE') ? home : root;
  if (base === undefined) return [];
  return [{ word, direct, path: resolve(base, variable === undefined ? path : `.${path}`) }];
}
