// From the name that an agent, a step or the user gives, to the id that a server is asked for.
import { MODEL_ALIASES } from '../../protocol/choices.ts';
import { ALIASES, isAlias, lineOf, successorOf } from './catalogue.ts';

export type Aliases = Readonly<Record<string, string>>;

/** The names that set-up offers to map. */
export const ALIAS_NAMES: readonly string[] = [...MODEL_ALIASES, 'fast'];

/** Names that stand for an alias until the user maps them. `fast` does Deputy's own small jobs. */
const ROLES: ReadonlyMap<string, string> = new Map([
  ['fast', 'haiku'],
  ['default', 'sonnet'],
  ['opusplan', 'sonnet'],
]);

/** Claude Code asks for the large window with `[1m]`. Deputy always uses a model's whole window. */
export function withoutWindow(name: string): string {
  return name.replace(/\[1m\]$/i, '');
}

/** Whether the name is an alias or a role, and so means something on any server. */
export function isSymbolic(name: string): boolean {
  return isAlias(name) || ROLES.has(name);
}

/** Gives an id back as it is, so a journalled id can be looked up again. */
export function idFor(wanted: string, aliases: Aliases): string {
  const name = withoutWindow(wanted);
  const { [name]: mapped, ...others } = aliases;
  const target = typeof mapped === 'string' ? withoutWindow(mapped) : '';
  if (target) return isSymbolic(target) && target !== name ? idFor(target, others) : target;
  if (isAlias(name)) return ALIASES[name];
  if (!ROLES.has(name) && Object.values(aliases).map(withoutWindow).includes(name)) return name;

  // Where an alias stands for some other model, the server has no Claude, so the line's full ids follow the alias.
  const line = lineOf(name);
  const followsLine = line && aliases[line] && !aliases[line].includes('claude');
  const alias = ROLES.get(name) ?? successorOf(name) ?? (followsLine ? line : undefined);
  return alias ? idFor(alias, aliases) : name;
}

/** The parts of `NAME/ID`. Without a slash, the name is empty. */
export function splitName(model: string): [name: string, id: string] {
  const slash = model.indexOf('/');
  return [model.slice(0, Math.max(slash, 0)), model.slice(slash + 1)];
}
