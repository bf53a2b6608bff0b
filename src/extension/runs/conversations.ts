import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Engine } from '../../core/engine.ts';
import { CONVERSATION_ID } from '../../core/journal/index.ts';
import { ifPresent } from '../../core/system/errors.ts';
import type { RunTree } from '../../protocol/tree.ts';
import { isBusy } from './labels.ts';

/** A project's conversations, of which only those that may have changed are read again. */
export class Conversations {
  readonly #engine: Engine;
  #trees = new Map<string, RunTree>();
  /** When each one's folder last changed, as it does when any process takes or frees its lock. */
  #stamps = new Map<string, number | undefined>();

  constructor(engine: Engine) {
    this.#engine = engine;
    this.readAll();
  }

  get trees(): RunTree[] {
    return [...this.#trees.values()];
  }

  readAll(): void {
    this.#stamps = this.#readStamps();
    this.#trees = new Map(this.#engine.conversations().map((tree) => [tree.id, tree]));
  }

  read(ids: Iterable<string>): void {
    try {
      for (const id of ids) this.#trees.set(id, this.#engine.tree(id));
    } catch {
      // One was deleted, or is damaged. The whole list says which.
      this.readAll();
    }
  }

  /** Catches up with what other processes have done. */
  look(): void {
    const [before, now] = [this.#stamps, this.#readStamps()];
    this.#stamps = now;
    const touched = [...before.keys(), ...now.keys()].filter((id) => before.get(id) !== now.get(id));
    this.read(new Set([...touched, ...this.trees.filter(isBusy).map(({ id }) => id)]));
  }

  #readStamps(): Map<string, number | undefined> {
    const { projectStore } = this.#engine.workspace;
    const ids = (ifPresent(() => readdirSync(projectStore)) ?? []).filter((id) => CONVERSATION_ID.test(id));
    return new Map(ids.map((id) => [id, statSync(join(projectStore, id), { throwIfNoEntry: false })?.mtimeMs]));
  }
}
