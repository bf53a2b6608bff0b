// Which instructions a run gets: most at its start, and those for a part of the project when it first reads there.
import { dirname, join, relative } from 'node:path';
import picomatch from 'picomatch';
import type { RunScope } from '../scope.ts';
import { projectFolders } from '../settings/files.ts';
import { isInside, shownPath } from '../workspace.ts';
import { folderFiles, type Instruction, InstructionReader, ruleFiles } from './instruction-files.ts';

interface Guidance {
  readonly reader: InstructionReader;
  readonly general: readonly Instruction[];
  /** Rules that wait for a file that they match. */
  readonly waiting: Map<Instruction, (path: string) => boolean>;
  readonly visited: Set<string>;
}

const guidances = new WeakMap<RunScope, Guidance | undefined>();

export function startingInstructions(run: RunScope): string | undefined {
  const general = guidanceOf(run)?.general ?? [];
  if (general.length === 0) return undefined;
  return `# Instructions from the user and the project\n\n${render(run, general)}`;
}

/** Instructions that concern this file and that the run has not had yet. */
export function instructionsFor(run: RunScope, file: string): string | undefined {
  const guidance = guidanceOf(run);
  const { root, overrides } = run.workspace;
  if (!guidance || !isInside(run.cwd, file)) return undefined;
  // A worktree lacks ignored files such as CLAUDE.local.md, so instructions always come from the main checkout.
  const path = join(root, relative(run.cwd, file));
  const due: Instruction[] = [];
  for (let folder = dirname(path); isInside(root, folder) && !guidance.visited.has(folder); folder = dirname(folder)) {
    guidance.visited.add(folder);
    const isProjects = overrides.projectConfig && !folder.includes('node_modules', root.length);
    if (isProjects) due.unshift(...take(guidance, folderFiles(folder), 'project', folder));
  }
  for (const [rule, matches] of guidance.waiting) if (matches(path) && guidance.waiting.delete(rule)) due.push(rule);
  return due.length > 0 ? `The project's instructions for ${shownPath(root, path)}:\n\n${render(run, due)}` : undefined;
}

function guidanceOf(run: RunScope): Guidance | undefined {
  if (!guidances.has(run)) guidances.set(run, run.agent().omitClaudeMd ? undefined : gather(run));
  return guidances.get(run);
}

/** The most general come first, so that the nearest have the last word. */
function gather(run: RunScope): Guidance {
  const { root, managedDir, claudeHome } = run.workspace;
  const folders = projectFolders(run.workspace).reverse();
  const state = { reader: new InstructionReader(run), waiting: new Map(), visited: new Set([root, ...folders]) };
  const users = [join(managedDir, 'CLAUDE.md'), join(claudeHome, 'CLAUDE.md'), ...ruleFiles(join(claudeHome, 'rules'))];
  const general = [
    ...take(state, users, 'user', root),
    ...folders.flatMap((folder) => take(state, folderFiles(folder), 'project', folder)),
  ];
  return { ...state, general };
}

/** Reads files, sets aside the rules that wait for a match below `base`, and gives the rest. */
function take(
  { reader, waiting }: Pick<Guidance, 'reader' | 'waiting'>,
  files: readonly string[],
  origin: 'user' | 'project',
  base: string,
): Instruction[] {
  const instructions = files.flatMap((file) => reader.read(file, origin));
  for (const rule of instructions.filter(({ patterns }) => patterns.length > 0)) {
    // As in .gitignore, a pattern with no folder fits at any depth, and one that names a folder fits all below it.
    const globs = rule.patterns.map((glob) => (glob.includes('/') ? glob.replace(/^\.?\/|\/$/g, '') : `**/${glob}`));
    const matches = picomatch(
      globs.flatMap((glob) => (glob ? [glob, `${glob}/**`] : [])),
      { dot: true },
    );
    waiting.set(rule, (path) => matches(shownPath(base, path)));
  }
  return instructions.filter(({ patterns }) => patterns.length === 0);
}

function render({ workspace }: RunScope, instructions: readonly Instruction[]): string {
  return instructions
    .map(({ path, text }) => `<file path="${shownPath(workspace.root, path)}">\n${text}\n</file>`)
    .join('\n\n');
}
