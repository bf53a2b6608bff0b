// Reads CLAUDE.md files and rules, with what they import.

import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Agent } from '../config/agents/agent.ts';
import { bodyOf } from '../config/agents/definition.ts';
import { findFrontmatter } from '../config/agents/frontmatter.ts';
import type { Config } from '../config/config.ts';
import { visibility } from '../permissions/visibility.ts';
import { attempt, messageOf } from '../system/errors.ts';
import { isInside, resolveWritten, shownPath } from '../system/paths.ts';

const MAX_IMPORT_DEPTH = 5;
const MAX_TOTAL_BYTES = 400_000;
const MAX_RULE_ENTRIES = 5000;

export interface Instruction {
  readonly path: string;
  readonly text: string;
  /** A rule's `paths`: it applies only to files that match one. */
  readonly patterns: readonly string[];
}

/** A folder's shared instructions. `AGENTS.md` stands in where there is no `CLAUDE.md`. */
export function folderFiles(folder: string): string[] {
  const shared = [join(folder, 'CLAUDE.md'), join(folder, '.claude', 'CLAUDE.md')].filter((file) => existsSync(file));
  const rules = ruleFiles(join(folder, '.claude', 'rules'));
  return [...(shared.length > 0 ? shared : [join(folder, 'AGENTS.md')]), ...rules, join(folder, 'CLAUDE.local.md')];
}

/** Links are followed, so the walk is bounded: one may lead in a circle, or to the whole disk. */
export function ruleFiles(folder: string): string[] {
  const paths = existsSync(folder) ? [folder] : [];
  for (const path of paths) {
    if (paths.length > MAX_RULE_ENTRIES) break;
    const names = path.endsWith('.md') ? [] : (attempt(() => readdirSync(path)) ?? []);
    for (const name of names.sort()) paths.push(join(path, name));
  }
  return paths.filter((path) => path.endsWith('.md'));
}

/** Gives a run each file once, up to a total size, and tells the user of those that it leaves out. */
export class InstructionReader {
  readonly #config: Config;
  readonly #agent: Agent;
  readonly #warn: (text: string) => void;
  readonly #read = new Set<string>();
  #bytes = 0;

  constructor(config: Config, agent: Agent, warn: (text: string) => void) {
    this.#config = config;
    this.#agent = agent;
    this.#warn = warn;
  }

  /** A file and its imports. A project's file may not bring in what lies outside the project. */
  read(file: string, origin: 'user' | 'project', depth = 0): Instruction[] {
    try {
      if (!existsSync(file)) return [];
      const path = realpathSync.native(file);
      const stats = statSync(path);
      if (!stats.isFile() || this.#read.has(path)) return [];
      this.#read.add(path);
      if (origin === 'project') this.#assertAllowed(path);
      if (this.#bytes + stats.size > MAX_TOTAL_BYTES) throw new Error('the instructions would be over 400 KB');
      const whole = new TextDecoder().decode(readFileSync(path)).replace(/\r\n?/g, '\n');
      if (whole.includes('\0')) throw new Error('it is not UTF-8 text');
      this.#bytes += stats.size;
      const own = parse(file, whole);
      const imports = depth < MAX_IMPORT_DEPTH ? importsOf(own.text, dirname(path), this.#config.workspace.home) : [];
      const imported = imports.flatMap((other) => this.read(other, origin, depth + 1));
      return [own, ...imported.map((other) => ({ ...other, patterns: own.patterns }))].filter(({ text }) => text);
    } catch (error) {
      const text = `${shownPath(this.#config.workspace.root, file)} is left out of the instructions: ${messageOf(error)}.`;
      this.#warn(text);
      return [];
    }
  }

  #assertAllowed(path: string): void {
    const { workspace, projectFolders } = this.#config;
    const isUsersOwn = path.endsWith('.md') && isInside(workspace.claudeHome, path);
    if (!isUsersOwn && !projectFolders.some((folder) => isInside(folder, path))) {
      throw new Error('it lies outside the project. Import it from your own ~/.claude/CLAUDE.md');
    }
    if (!visibility(this.#config, this.#agent)(path)) throw new Error('it may hold secrets, or a rule hides it');
  }
}

function parse(path: string, whole: string): Instruction {
  const frontmatter = findFrontmatter(whole);
  const paths = frontmatter?.entries.findLast(({ key }) => key === 'paths')?.read().value;
  if (paths === undefined) return { path, text: whole.trim(), patterns: [] };
  const patterns = [paths]
    .flat()
    .flatMap((list) => (typeof list === 'string' && list.match(/(?:\{[^{}]*\}|[^,])+/g)) || []);
  return { path, text: bodyOf(whole, frontmatter).trim(), patterns: patterns.map((pattern) => pattern.trim()) };
}

/** `@path` outside code. One that names no file is a mention or a package, and is ignored later. */
function importsOf(text: string, folder: string, home: string): string[] {
  const prose = text.replace(/^[ \t]*(```|~~~)[\s\S]*?(?:^[ \t]*\1|(?![\s\S]))|`[^`\n]*`/gm, '');
  return [...prose.matchAll(/(?<=^|[\s(])@((?:\\ |\S){1,500})/g)].map(([, written = '']) => {
    const path = written.replaceAll('\\ ', ' ').replace(/#.*|[.,;:!?)]+$/, '');
    return resolveWritten(home, folder, path);
  });
}
