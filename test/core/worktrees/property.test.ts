import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { readConfig } from '../../../src/core/config/config.ts';
import { applyWorktree, undoApply } from '../../../src/core/worktrees/apply.ts';
import { discardWorktree, recoverWorktree } from '../../../src/core/worktrees/discard.ts';
import { makeProject } from '../../support/project.ts';
import { checkoutOf, filesOf, gitStateOf, OWNER, siteOf, work } from './bench.ts';

const PATHS = ['a.txt', 'b c.txt', 'dir/한글.txt', 'dir/d.txt', 'dos.txt', 'dir', 'new', 'new/e.txt', 'x.log'];
const text = (name: string, end = '\n'): string => Array.from({ length: 12 }, (_, n) => `${name} ${n}${end}`).join('');
const START = {
  ...Object.fromEntries(PATHS.slice(0, 4).map((path) => [path, text(path)])),
  'dos.txt': text('dos', '\r\n'),
  '.gitignore': '*.log\n',
};

const edit = fc.record({
  kind: fc.constantFrom('insert', 'insert', 'insert', 'binary', 'delete', 'rename', 'chmod', 'link'),
  path: fc.constantFrom(...PATHS),
  to: fc.constantFrom(...PATHS),
  line: fc.nat(12),
});
type Edit = typeof edit extends fc.Arbitrary<infer Value> ? Value : never;

/** Each write leaves a mark of its own, by which it can be found again. An edit that makes no sense is skipped. */
function perform(dir: string, who: string, edits: readonly Edit[]): void {
  for (const [index, { kind, line, ...names }] of edits.entries()) {
    const [path, to, mark] = [join(dir, names.path), join(dir, names.to), `<${who}${index}>`];
    const actions = {
      insert: () => {
        const old = fs.existsSync(path) ? fs.readFileSync(path, 'latin1') : '';
        fs.writeFileSync(path, old.split('\n').toSpliced(line, 0, mark).join('\n'), 'latin1');
      },
      binary: () => fs.writeFileSync(path, `\0\xff${mark}`, 'latin1'),
      delete: () => fs.rmSync(path, { recursive: true }),
      rename: () => fs.renameSync(path, to),
      chmod: () => fs.chmodSync(path, 0o755),
      link: () => fs.symlinkSync(`nowhere/${mark}`, path),
    };
    try {
      fs.mkdirSync(dirname(path), { recursive: true });
      actions[kind]();
    } catch {}
  }
}

function marksOf(files: Record<string, string>, who: string): string[] {
  return Object.values(files).flatMap((content) => content.match(new RegExp(`<${who}\\d+>`, 'g')) ?? []);
}

test('apply, undo and discard never lose a byte', { timeout: 600_000 }, async () => {
  const outcomes = new Set<string>();
  const edits = (minLength: number) => fc.array(edit, { minLength, maxLength: 5 });
  const property = fc.asyncProperty(edits(0), edits(1), edits(0), async (early, agent, late) => {
    const project = makeProject(START, { git: true });
    const site = siteOf(project);
    perform(project.dir, 'early', early);
    let agents = {};
    const state = await work(site, (cwd) => {
      perform(cwd, 'agent', agent);
      agents = filesOf(cwd);
    });
    if (state.changedFiles?.length === 0) {
      expect(marksOf(agents, 'agent')).toEqual([]);
      return;
    }
    perform(project.dir, 'late', late);
    const [users, before, gitState] = [filesOf(project.dir), checkoutOf(project), gitStateOf(project)];

    const result = await applyWorktree(site, OWNER);
    outcomes.add(result.kind);
    if (result.kind === 'done') {
      const merged = filesOf(project.dir);
      const versioned = Object.entries<string>(agents).filter(([path]) => !path.startsWith('x.log'));
      expect(marksOf(merged, 'late').sort()).toEqual(marksOf(users, 'late').sort());
      expect(marksOf(merged, 'agent').sort()).toEqual(marksOf(Object.fromEntries(versioned), 'agent').sort());
      expect(gitStateOf(project)).toEqual(gitState);
      if (result.files.length > 0) expect((await undoApply(site, OWNER)).kind).toBe('done');
    }
    await discardWorktree(site, OWNER);
    expect(checkoutOf(project)).toEqual(before);
    await recoverWorktree(site, readConfig(site.workspace).settings(), OWNER);
    expect(filesOf(state.path)).toEqual(agents);
  });
  await fc.assert(property, { seed: 7, numRuns: Number(process.env.DEPUTY_PROPERTY_RUNS ?? 25), endOnFailure: true });
  expect([...outcomes].sort()).toEqual(['conflict', 'done']);
});
