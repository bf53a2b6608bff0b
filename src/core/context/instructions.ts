import { dirname, join, relative } from 'node:path';
import type { Agent } from '../config/agents/agent.ts';
import type { Config } from '../config/config.ts';
import { isInside, shownPath } from '../system/paths.ts';
import { compileGlob } from '../system/patterns.ts';
import type { Instruction } from './instruction-files.ts';
import { folderFiles, InstructionReader, ruleFiles } from './instruction-files.ts';

/** A run's CLAUDE.md files and rules: most at its start, and those for a part of the project when it first reads there. */
export class Instructions {
  /** The folder that stands for the project: its own, or a copy of its configuration at another commit. */
  readonly #root: string;
  readonly #readsProject: boolean;
  readonly #reader: InstructionReader;
  readonly #general: readonly Instruction[];
  /** Rules with `paths`, and the test of whether a file matches them. */
  readonly #conditional = new Map<Instruction, (path: string) => boolean>();
  readonly #inFolder = new Map<string, readonly Instruction[]>();
  readonly #given = new Set<string>();

  constructor(config: Config, agent: Agent, warn: (text: string) => void) {
    const { root, managedDir, claudeHome, overrides } = config.workspace;
    this.#root = overrides.configFolders?.[0] ?? root;
    this.#readsProject = overrides.projectConfig || overrides.configFolders !== undefined;
    this.#reader = new InstructionReader(config, agent, warn);
    for (const folder of [this.#root, ...config.projectFolders]) this.#inFolder.set(folder, []);
    const users = [
      join(managedDir, 'CLAUDE.md'),
      join(claudeHome, 'CLAUDE.md'),
      ...ruleFiles(join(claudeHome, 'rules')),
    ];
    // The most general come first, so that the nearest have the last word.
    this.#general = [
      ...this.#read(users, 'user', this.#root),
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
    const due = this.allFor(cwd, file).filter((text) => !this.#given.has(text) && this.#given.add(text));
    if (due.length === 0) return undefined;
    return `The project's instructions for ${shownPath(cwd, file)}:\n\n${due.join('\n\n')}`;
  }

  /** All the instructions for a file beyond those at the start, one text for each. */
  allFor(cwd: string, file: string): string[] {
    if (!isInside(cwd, file)) return [];
    const root = this.#root;
    // A worktree lacks ignored files such as CLAUDE.local.md, so instructions always come from the main checkout.
    const path = join(root, relative(cwd, file));
    const all: Instruction[] = [];
    for (let folder = dirname(path); folder !== root && isInside(root, folder); folder = dirname(folder)) {
      const isProjects = this.#readsProject && !folder.includes('node_modules', root.length);
      const own = this.#inFolder.get(folder) ?? (isProjects ? this.#read(folderFiles(folder), 'project', folder) : []);
      this.#inFolder.set(folder, own);
      all.unshift(...own);
    }
    for (const [rule, matches] of this.#conditional) if (matches(path)) all.push(rule);
    return all.map((instruction) => this.#render([instruction]));
  }

  /** Reads files, sets aside the rules that wait for a match below `base`, and gives the rest. */
  #read(files: readonly string[], origin: 'user' | 'project', base: string): Instruction[] {
    const instructions = files.flatMap((file) => this.#reader.read(file, origin));
    for (const rule of instructions.filter(({ patterns }) => patterns.length > 0)) {
      // As in .gitignore, a pattern with no folder fits at any depth, and one that names a folder fits all below it.
      const globs = rule.patterns.map((glob) => (glob.includes('/') ? glob.replace(/^\.?\/|\/$/g, '') : `**/${glob}`));
      const matches = compileGlob(globs.filter(Boolean), { below: true });
      this.#conditional.set(rule, (path) => isInside(base, path) && matches(shownPath(base, path)));
    }
    return instructions.filter(({ patterns }) => patterns.length === 0);
  }

  #render(instructions: readonly Instruction[]): string {
    return instructions
      .map(({ path, text }) => `<file path="${shownPath(this.#root, path)}">\n${text}\n</file>`)
      .join('\n\n');
  }
}
