import { dirname, join, relative } from 'node:path';
import type { Agent } from '../config/agents/agent.ts';
import type { Config } from '../config/config.ts';
import { isInside, shownPath } from '../system/paths.ts';
import { compileGlob } from '../system/patterns.ts';
import type { Workspace } from '../system/workspace.ts';
import type { Instruction } from './instruction-files.ts';
import { folderFiles, InstructionReader, ruleFiles } from './instruction-files.ts';

/** A run's CLAUDE.md files and rules: most at its start, and those for a part of the project when it first reads there. */
export class Instructions {
  readonly #workspace: Workspace;
  readonly #reader: InstructionReader;
  readonly #general: readonly Instruction[];
  /** Rules with `paths`, until a file matches them. */
  readonly #waiting = new Map<Instruction, (path: string) => boolean>();
  readonly #visited: Set<string>;

  constructor(config: Config, agent: Agent, warn: (text: string) => void) {
    const { root, managedDir, claudeHome } = config.workspace;
    this.#workspace = config.workspace;
    this.#reader = new InstructionReader(config, agent, warn);
    this.#visited = new Set([root, ...config.projectFolders]);
    const users = [
      join(managedDir, 'CLAUDE.md'),
      join(claudeHome, 'CLAUDE.md'),
      ...ruleFiles(join(claudeHome, 'rules')),
    ];
    // The most general come first, so that the nearest have the last word.
    this.#general = [
      ...this.#read(users, 'user', root),
      ...config.projectFolders.toReversed().flatMap((folder) => this.#read(folderFiles(folder), 'project', folder)),
    ];
  }

  /** The section of the system prompt. */
  atStart(): string | undefined {
    if (this.#general.length === 0) return undefined;
    return `# Instructions from the user and the project\n\n${this.#render(this.#general)}`;
  }

  /** The instructions for a file that the run has not had yet. `cwd` is the run's working folder. */
  forFile(cwd: string, file: string): string | undefined {
    const { root, overrides } = this.#workspace;
    if (!isInside(cwd, file)) return undefined;
    // A worktree lacks ignored files such as CLAUDE.local.md, so instructions always come from the main checkout.
    const path = join(root, relative(cwd, file));
    const due: Instruction[] = [];
    for (let folder = dirname(path); isInside(root, folder) && !this.#visited.has(folder); folder = dirname(folder)) {
      this.#visited.add(folder);
      const isProjects = overrides.projectConfig && !folder.includes('node_modules', root.length);
      if (isProjects) due.unshift(...this.#read(folderFiles(folder), 'project', folder));
    }
    for (const [rule, matches] of this.#waiting) if (matches(path) && this.#waiting.delete(rule)) due.push(rule);
    if (due.length === 0) return undefined;
    return `The project's instructions for ${shownPath(root, path)}:\n\n${this.#render(due)}`;
  }

  /** Reads files, sets aside the rules that wait for a match below `base`, and gives the rest. */
  #read(files: readonly string[], origin: 'user' | 'project', base: string): Instruction[] {
    const instructions = files.flatMap((file) => this.#reader.read(file, origin));
    for (const rule of instructions.filter(({ patterns }) => patterns.length > 0)) {
      // As in .gitignore, a pattern with no folder fits at any depth, and one that names a folder fits all below it.
      const globs = rule.patterns.map((glob) => (glob.includes('/') ? glob.replace(/^\.?\/|\/$/g, '') : `**/${glob}`));
      const matches = compileGlob(globs.filter(Boolean), { below: true });
      this.#waiting.set(rule, (path) => matches(shownPath(base, path)));
    }
    return instructions.filter(({ patterns }) => patterns.length === 0);
  }

  #render(instructions: readonly Instruction[]): string {
    return instructions
      .map(({ path, text }) => `<file path="${shownPath(this.#workspace.root, path)}">\n${text}\n</file>`)
      .join('\n\n');
  }
}
