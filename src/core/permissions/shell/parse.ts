// Turns a command line into the flat list of simple commands that it may run.
import { type AndOr, type Command, type For, forEachChild, type Pipeline, parse, type SyntaxNode } from 'unbash';
import { literalOf, plainWord, unknownWord, type Word, wordsOf } from './words.ts';
import { type Invocation, unwrap } from './wrappers.ts';

/** A `cd` on the way to a step. One that is not certain may have failed or been skipped. */
interface Move {
  readonly to: Word;
  readonly certain: boolean;
}

interface Loop {
  readonly name: string;
  readonly values: readonly Word[];
  /** How many `cd` commands came before the values were listed. */
  readonly after: number;
}

interface Surroundings {
  readonly moves: readonly Move[];
  readonly loops: readonly Loop[];
}

export type Step = Surroundings &
  (({ readonly kind: 'command' } & Invocation) | { readonly kind: 'read' | 'output'; readonly target: Word });

interface Walk {
  readonly steps: Step[];
  readonly source: string;
  readonly depth: number;
  moves: readonly Move[];
  loops: readonly Loop[];
  vouched: boolean;
}

const MAX_DEPTH = 8;
/** Variables that change nothing about which code a program runs or where it connects. */
const HARMLESS_VARIABLE =
  /^(LANG|LC_[A-Z]+|TZ|TERM|COLUMNS|CI|NO_COLOR|FORCE_COLOR|NODE_ENV|RUST_BACKTRACE|RUST_LOG|PYTHONUNBUFFERED)$/;
const SHELL_VARIABLE = /^(?!npm_|.*_proxy$)[a-z][a-z\d_]*$/;
const SECRET_VARIABLE = /^\$\{?\w*(KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|_URL|DSN)/;

export function stepsOf(source: string): Step[] {
  const steps: Step[] = [];
  visit(parse(source), { steps, source, depth: 0, moves: [], loops: [], vouched: false });
  return steps;
}

function visit(node: SyntaxNode, walk: Walk): void {
  const children = (inner = walk): void => forEachChild(node, (child) => visit(child, inner));
  switch (node.type) {
    case 'Script':
      if (node.errors?.length) add(walk, [unknownWord(walk.source)]);
      // Positions inside backticks with escapes refer to the decoded text.
      return children(node.source === undefined ? walk : { ...walk, source: node.source });
    case 'Command':
      children();
      return visitCommand(node, walk);
    case 'AndOr':
      return visitChain(node, walk);
    case 'Pipeline':
      return visitPipeline(node, walk);
    case 'Subshell':
      return children({ ...walk });
    case 'Redirected':
      for (const child of [...node.redirects, node.command]) visit(child, walk);
      return;
    case 'Redirect':
      children();
      if (node.descriptor?.type === 'FileDescriptorVariable') add(walk, [plainWord(`{${node.descriptor.name}}`)]);
      for (const target of node.target ? wordsOf(node.target) : []) visitRedirect(node.operator, target, walk);
      return;
    case 'For':
      return visitFor(node, walk);
    case 'While':
      return repeating(walk, children);
    case 'Function':
    case 'Select':
    case 'Coproc':
    case 'ArithmeticFor':
      add(walk, [plainWord(node.type === 'ArithmeticFor' ? 'let' : node.type.toLowerCase())]);
      // A function runs in its caller's folder, which is not known here.
      if (node.type === 'Function' && /\b(cd|pushd)\b/.test(walk.source)) getLost(walk);
      return repeating(walk, children);
    default:
      if (evaluatesText(node)) add(walk, [plainWord('text' in node ? node.text : 'let')]);
      return children();
  }
}

/** Syntax that can run code hidden in a variable's value, change a variable, or show a secret one. */
function evaluatesText(node: SyntaxNode): boolean {
  switch (node.type) {
    case 'ArithmeticExpansion':
      return !/^\$[\d\s()+*/%-]+$/.test(node.text);
    case 'ArithmeticCommand':
      return true;
    case 'TestUnary':
      return /^-[vR]$/.test(node.operator);
    case 'TestBinary':
      return /^-(eq|ne|lt|le|gt|ge)$/.test(node.operator);
    case 'SimpleExpansion':
      return SECRET_VARIABLE.test(node.text);
    case 'ParameterExpansion':
      return SECRET_VARIABLE.test(node.text) || !/^\$\{#?\w+(\}|:?[-+]|[#%/^,])/.test(node.text);
    default:
      return false;
  }
}

function visitCommand(node: Command, walk: Walk, feeder?: readonly Word[]): void {
  const words = commandWords(node);
  const isHarmless = (name: string): boolean =>
    HARMLESS_VARIABLE.test(name) || (words.length === 0 && SHELL_VARIABLE.test(name));
  const settings = node.prefix.flatMap((item) =>
    item.type === 'Assignment' && (item.index || item.value.type === 'ArrayValue' || !isHarmless(item.name))
      ? [item.text]
      : [],
  );
  if (words.length === 0) {
    if (settings.length > 0) add(walk, settings.map(plainWord));
    return;
  }
  for (const found of unwrap({ words, settings, feeder, vouched: walk.vouched })) {
    if ('script' in found) visitNested(found.script, walk);
    else {
      walk.steps.push({ ...found, kind: 'command', moves: walk.moves, loops: walk.loops });
      followMove(found.words, walk);
    }
  }
}

function commandWords({ name, args }: Command): Word[] {
  if (!name) return [];
  return [name, ...args].flatMap((word) => (word.type === 'Word' ? wordsOf(word) : [unknownWord(word.text)]));
}

function visitNested(script: Word, walk: Walk): void {
  const source = literalOf(script);
  if (source === undefined || walk.depth >= MAX_DEPTH) return add(walk, [unknownWord(script.source)]);
  const inner = { ...walk, source, depth: walk.depth + 1, loops: [], vouched: true };
  visit(parse(source), inner);
  walk.moves = inner.moves;
}

function followMove([name, to, ...rest]: readonly Word[], walk: Walk): void {
  const program = literalOf(name) ?? '';
  if (program === 'popd') getLost(walk);
  if (program !== 'cd' && program !== 'pushd') return;
  if (!to || rest.length > 0 || /^[-+]/.test(literalOf(to) ?? '')) getLost(walk);
  else walk.moves = [...walk.moves, { to, certain: false }];
}

function getLost(walk: Walk): void {
  walk.moves = [...walk.moves, { to: unknownWord('cd'), certain: false }];
}

/** In `cd a && b`, `b` runs only in `a`. */
function visitChain({ commands, operators }: AndOr, walk: Walk): void {
  const start = walk.moves.length;
  const firstOr = operators.includes('||') ? operators.indexOf('||') : operators.length;
  commands.forEach((command, index) => {
    const before = walk.moves.length;
    visit(command, walk);
    const moved = command.type === 'Command' && command.name?.value === 'cd' && walk.moves.length === before + 1;
    if (index < firstOr && moved)
      walk.moves = walk.moves.map((move, i) => (i < before ? move : { ...move, certain: true }));
    if (index === firstOr) walk.moves = walk.moves.map((move, i) => (i < start ? move : { ...move, certain: false }));
  });
}

function visitPipeline({ commands }: Pipeline, walk: Walk): void {
  commands.forEach((command, index) => {
    const previous = commands[index - 1];
    if (command.type !== 'Command' || previous?.type !== 'Command') return visit(command, walk);
    forEachChild(command, (child) => visit(child, walk));
    const readsPipe = command.redirects.every(
      (redirect) => 'operator' in redirect && /^&?>>?$/.test(redirect.operator),
    );
    visitCommand(command, walk, readsPipe ? commandWords(previous) : undefined);
  });
}

function visitRedirect(operator: string, target: Word, walk: Walk): void {
  if (operator.endsWith('&') && /^(\d+-?|-)$/.test(literalOf(target) ?? '')) return;
  walk.steps.push({ kind: operator.includes('>') ? 'output' : 'read', target, moves: walk.moves, loops: walk.loops });
}

function visitFor({ name, wordlist, body }: For, walk: Walk): void {
  for (const word of wordlist ?? []) visit(word, walk);
  const isLocal = SHELL_VARIABLE.test(name.value);
  if (!isLocal) add(walk, [plainWord('for'), plainWord(name.value)]);
  const isKnown = wordlist !== undefined && isLocal && !maySet(walk.source.slice(body.pos, body.end), name.value);
  const outer = walk.loops;
  const values = isKnown ? wordlist.flatMap(wordsOf) : [unknownWord(name.text)];
  walk.loops = [...outer, { name: name.value, values, after: walk.moves.length }];
  repeating(walk, () => visit(body, walk));
  walk.loops = outer;
}

/** A loop's list gives the values of its variable only when nothing in the body can set that. */
function maySet(body: string, name: string): boolean {
  const setter = `\\b(${name}([+:]?=|\\[)|(for|select)\\s+${name}\\b|(read|mapfile|getopts|eval|source)\\b|printf\\s+-v)`;
  return new RegExp(setter).test(body.replaceAll('\\\n', ''));
}

/** If the body changes folder, each later iteration starts in an unknown one. */
function repeating(walk: Walk, visitBody: () => void): void {
  const [moves, first] = [walk.moves, walk.steps.length];
  visitBody();
  if (walk.moves.length === moves.length) return;
  getLost(walk);
  walk.steps.push(...walk.steps.splice(first).map((step) => ({ ...step, moves: walk.moves })));
}

function add({ steps, moves, loops, vouched }: Walk, words: readonly Word[]): void {
  steps.push({ kind: 'command', words, settings: [], vouched, moves, loops });
}
