// Reads the files of one case from disk, and collects their faults.
import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Path } from '../config/agents/read/entry.ts';
import { type Problem, positionAt, problem } from '../config/problem.ts';
import { isSecret } from '../permissions/paths.ts';
import { fileCache, filesBelow } from '../system/files.ts';
import { isInside, resolveLinks } from '../system/paths.ts';
import { type Contents, type FileKind, kindOfFile } from './format.ts';
import { parseCaseFile } from './parse.ts';

export const SUITE_FOLDER = 'evals';

export interface Location {
  readonly file: string;
  /** Counted from 1. */
  readonly line: number;
}

export type Fault = Problem & Location;

/** The `evals` folder that holds a case, or else the case's parent. */
export function suiteFolderOf(folder: string): string {
  for (let at = folder; at !== dirname(at); at = dirname(at)) if (basename(at) === SUITE_FOLDER) return at;
  return dirname(folder);
}

export interface CaseFile<Kind extends FileKind> {
  readonly file: string;
  readonly contents?: Contents<Kind>;
  readonly body: string;
  readonly at: (path: Path) => Location;
  readonly refuse: (path: Path, message: string) => void;
}

const cached = fileCache<{ readonly text?: string; readonly fault?: string }>();

export class CaseReader {
  readonly faults: Fault[] = [];
  readonly folder: string;
  readonly #unsaved: { readonly file: string; readonly text: string } | undefined;

  constructor(folder: string, unsaved?: { readonly file: string; readonly text: string }) {
    this.folder = folder;
    this.#unsaved = unsaved;
  }

  read<Kind extends FileKind>(kind: Kind, name: string): CaseFile<Kind> | undefined {
    const file = resolve(this.folder, name);
    if (file !== this.#unsaved?.file && !existsSync(file)) return undefined;
    const { text = '', fault }: { text?: string; fault?: string } =
      file === this.#unsaved?.file ? this.#unsaved : cached(file, '', (content) => content);
    const parsed = parseCaseFile(kind, text);
    const add = (found: Problem): void =>
      void this.faults.push({ ...found, file, line: positionAt(text, found.start).line });
    const refuse = (path: Path, message: string): void =>
      add(problem('error', 'bad-value', parsed.locate(path), message));
    if (fault) refuse([], fault);
    else for (const found of parsed.problems) add(found);
    const at = (path: Path): Location => ({ file, line: positionAt(text, parsed.locate(path).start).line });
    return { file, contents: parsed.contents, body: parsed.body, at, refuse };
  }

  readAll<Kind extends 'grader' | 'mock'>(kind: Kind, folder: string): CaseFile<Kind>[] {
    return filesBelow(resolve(this.folder, folder), (path) => kindOfFile(path) === kind).flatMap(
      ({ path }) => this.read(kind, path) ?? [],
    );
  }

  /** The text of a file that `path` has accepted. */
  text(path: string): string {
    const { text = '', fault } = cached(path, '', (content) => content);
    if (fault) this.#refuseFile(path, fault);
    return text;
  }

  /** A file with a slightly wrong name would be passed over, and the case would test less than it seems to. */
  refuseMisnamed(): void {
    for (const name of ['deputy', 'case']) {
      const file = join(this.folder, `${name}.yml`);
      if (existsSync(file)) this.#refuseFile(file, `Rename it to ${name}.yaml.`);
    }
    for (const { path } of filesBelow(join(this.folder, 'graders'), (file) => /\.ya?ml$/.test(file))) {
      this.#refuseFile(path, "A grader's file ends in .md, and has its settings as frontmatter.");
    }
  }

  #refuseFile(file: string, message: string): void {
    this.faults.push({ ...problem('error', 'unreadable-file', { start: 0, end: 0 }, message), file, line: 1 });
  }

  /** The path that a file names. It must lie in the suite, so that a case cannot send other files to a model. */
  path(
    holder: Pick<CaseFile<FileKind>, 'refuse'> | undefined,
    key: Path,
    name: string,
    wanted: 'file' | 'folder',
  ): string {
    const path = resolve(this.folder, name);
    if (!existsSync(path)) holder?.refuse(key, `The case's folder has no "${name}".`);
    else if (isSecret(resolveLinks(path)) || !isInside(resolveLinks(suiteFolderOf(this.folder)), resolveLinks(path))) {
      holder?.refuse(
        key,
        `"${name}" is outside the suite, or may hold secrets. Put what is needed in the case's folder.`,
      );
    } else if (statSync(path)[wanted === 'file' ? 'isFile' : 'isDirectory']() === false) {
      holder?.refuse(key, `"${name}" is not a ${wanted}.`);
    }
    return path;
  }
}
