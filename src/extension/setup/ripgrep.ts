import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';

/** The copy that VS Code searches with, whose place differs between versions and builds; else the one on the PATH. */
export async function editorRipgrep(): Promise<string> {
  const program = process.platform === 'win32' ? 'rg.exe' : 'rg';
  const system = `${process.platform}-${process.arch}`;
  const candidates = ['node_modules.asar.unpacked', 'node_modules'].flatMap((modules) =>
    [`ripgrep-universal/bin/${system}`, `ripgrep-${system}/bin`, 'ripgrep/bin'].map((folder) =>
      join(vscode.env.appRoot, modules, '@vscode', folder, program),
    ),
  );
  return candidates.find((path) => existsSync(path)) ?? program;
}
