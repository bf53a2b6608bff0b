// From the text of an agent file, or of agents in JSON, to definitions. Nothing here reads a file.

import { basename } from 'node:path';
import { findNodeAtLocation, parseTree } from 'jsonc-parser';
import { didYouMean, nearest } from '../../system/spelling.ts';
import { lineEndOf, sha256 } from '../../system/text.ts';
import { once } from '../../system/values.ts';
import { fillVariables } from '../plugins.ts';
import { type Problem, problem, type Span, safeFix } from '../problem.ts';
import type { Agent } from './agent.ts';
import generalPurpose from './built-in/general-purpose.md';
import { FIELDS, fieldNamed } from './fields.ts';
import { type Frontmatter, findFrontmatter, MAX_FRONTMATTER_LENGTH } from './frontmatter.ts';
import { type Origin, type ParsedEntries, readEntries } from './read/entries.ts';
import type { Entry } from './read/entry.ts';
import { spanOfWord } from './read/entry.ts';
import { namesIn } from './read/extensions.ts';
import { jsonEntries } from './read/json-entries.ts';
import { earlyEnd, limitsInBody, meantField, strayToolList } from './read/lost-limits.ts';
import { combineToolLists } from './read/tools.ts';

export interface Definition extends Origin, ParsedEntries {
  /** The file's name, if the definition has no valid one. */
  readonly name: string;
  readonly text: string;
  readonly nameSpan: Span;
  /** Absent for agents in JSON, and when a file has none. */
  readonly frontmatter?: Frontmatter;
  readonly inJson?: boolean;
  /** Why the file is not taken for an agent at all. */
  readonly ignored?: string;
  /** Absent when it is ignored or has an error. */
  readonly agent?: Agent;
}

const PROMPT_KEYS = ['prompt', 'systemPrompt'];
const START: Span = { start: 0, end: 0 };

export function parseAgentFile(text: string, origin: Origin): Definition {
  const frontmatter = findFrontmatter(text);
  if (!frontmatter) return withoutFrontmatter(text, origin);
  const { open, closed, bodyStart, entries } = frontmatter;
  const reading = readEntries(entries, origin);
  const { problems, used, values } = reading;
  const opening = { start: open, end: open + 3 };
  const name = values.name ?? fileName(origin);
  if (!closed) {
    const message = `The frontmatter needs a closing \`---\` line, within ${MAX_FRONTMATTER_LENGTH} characters.`;
    return {
      ...unreadable(text, origin, problem('error', 'unclosed-frontmatter', opening, message), name),
      frontmatter,
    };
  }
  const top = { start: text.startsWith('\uFEFF') ? 1 : 0, end: open };
  if (top.end > top.start) {
    const message = 'Claude Code sees frontmatter only when `---` starts the first line.';
    problems.push(problem('warning', 'leading-blank', top, message, safeFix('Remove the blank', { ...top, text: '' })));
  }
  const lacks = FIELDS.filter((field) => field.required && !entries.some(({ key }) => fieldNamed(key) === field));
  for (const field of lacks.filter((each) => each.name !== 'name' || origin.source !== 'plugin')) {
    const line = `${field.name}: ${field.name === 'name' ? name : ''}${lineEndOf(text)}`;
    const at = field.name === 'name' ? frontmatter.start : frontmatter.end;
    const fix = { title: `Add a ${field.name}`, edits: [{ start: at, end: at, text: line }], safe: false };
    problems.push(problem('error', 'missing-field', opening, `An agent needs a \`${field.name}\`.`, fix));
  }
  problems.push(...limitsInBody(text, bodyStart, (field) => used.has(field)));
  if (!problems.some(({ severity, code }) => severity === 'error' || code === 'misplaced-limit')) {
    problems.push(...earlyEnd(text, frontmatter.end, bodyStart));
    if (reading.toolLists.length === 0) problems.push(...strayToolList(text, frontmatter, entries));
  }
  const named = used.get('name');
  const nameSpan = named ? spanOfWord(named, name) : opening;
  return complete({ ...origin, ...reading, name, text, nameSpan, frontmatter }, () => bodyOf(text, frontmatter));
}

/** The agents of `--agents`, or with a path those of a settings file's `namedSubagents`. */
export function parseJsonAgents(text: string, origin: Origin, path: string[] = []): Definition[] {
  const root = parseTree(text.replace(/^\uFEFF/, ' '), [], { allowTrailingComma: true });
  const holder = root && findNodeAtLocation(root, path);
  if (holder && holder.type !== 'object') {
    const span = { start: holder.offset, end: holder.offset + 1 };
    const message = '`namedSubagents` must map names to agents.';
    return [unreadable(text, origin, problem('error', 'invalid-value', span, message), 'namedSubagents')];
  }
  return jsonEntries(text, holder).map(({ key: name, keySpan: nameSpan, node }) => {
    const entries = jsonEntries(text, node);
    const isPrompt = ({ key }: Entry): boolean => PROMPT_KEYS.includes(key);
    const reading = readEntries(
      entries.filter((entry) => !isPrompt(entry)),
      origin,
      ['allowedTools'],
    );
    const fail = (code: string, span: Span, message: string): void => {
      reading.problems.push(problem('error', code, span, message));
    };
    const nameField = fieldNamed('name');
    if (!nameField?.schema.safeParse(name).success)
      fail('invalid-value', nameSpan, `A name must be ${nameField?.expects}.`);
    if (!reading.used.has('description')) fail('missing-field', nameSpan, 'An agent needs a `description`.');
    const promptEntry = entries.findLast(isPrompt);
    const prompt = promptEntry?.read().value ?? '';
    if (promptEntry && typeof prompt !== 'string')
      fail('invalid-value', promptEntry.valueSpan, 'A prompt must be text.');
    for (const { key, keySpan } of promptEntry ? [] : reading.unused) {
      const meant = meantField(key) ? undefined : nearest(key, PROMPT_KEYS);
      if (meant)
        fail('unknown-field', keySpan, `\`${key}\` is not a field, so the prompt is lost.${didYouMean(meant)}`);
    }
    const fallback = (): string => bodyOf(generalPurpose, findFrontmatter(generalPurpose));
    const definition = { ...origin, ...reading, name, text, nameSpan, inJson: true };
    return complete(definition, () => (typeof prompt === 'string' && prompt.trim()) || fallback());
  });
}

/** A definition of which nothing could be read. */
export function unreadable(text: string, origin: Origin, why: Problem | string, name = fileName(origin)): Definition {
  const fault = typeof why === 'string' ? problem('error', 'unreadable-file', START, why) : why;
  return {
    ...origin,
    ...readEntries([], origin),
    name: qualified(name, origin),
    text,
    nameSpan: START,
    problems: [fault],
  };
}

export function bodyOf(text: string, frontmatter: Frontmatter | undefined): string {
  return text.slice(frontmatter?.bodyStart).replaceAll('\r\n', '\n').trim();
}

function withoutFrontmatter(text: string, origin: Origin): Definition {
  if (text.includes('\0')) return unreadable(text, origin, 'The file is not UTF-8 text. Save it as UTF-8.');
  if (/^\s*---\r(?!\n)/.test(text))
    return unreadable(text, origin, 'Its lines end in CR alone. Save it with LF or CRLF.');
  // Fields in a README's code block are an example. Anywhere else near the top, they were meant as frontmatter.
  const [top = ''] = text.slice(0, 2000).split(/^(?:```|~~~)/m, 1);
  const name = /^\W{0,8}name:[ \t]*["']?([^\r\n"']*)/m.exec(top);
  if (/^\uFEFF?---\w/.test(text) || (name && /^description:/m.test(top))) {
    const message = 'The frontmatter must be YAML between two `---` lines, at the very top of the file.';
    const fault = problem('error', 'no-frontmatter', { start: 0, end: text.search(/\r?\n|$/) }, message);
    return unreadable(text, origin, fault, name?.[1]?.trim() || undefined);
  }
  const ignored = 'It has no frontmatter, so it is not an agent.';
  return { ...unreadable(text, origin, problem('info', 'not-an-agent', START, ignored)), ignored };
}

function fileName({ file = '' }: Origin): string {
  return basename(file).replace(/\.md$/i, '');
}

function qualified(name: string, { plugin }: Origin): string {
  return plugin === undefined ? name : `${plugin}:${name}`;
}

/** Adds the agent, unless there is an error. Its prompt and hash are worked out only if it comes to be used. */
function complete(definition: Definition, promptOf: () => string): Definition {
  const name = qualified(definition.name, definition);
  if (definition.problems.some(({ severity }) => severity === 'error')) return { ...definition, name };
  const { description = '', permissionMode, skills = [], ...values } = definition.values;
  const model = values.deputyModel ?? values.model;
  const fields = {
    name,
    description: description.replaceAll('\r\n', '\n'),
    ...combineToolLists(definition.toolLists),
    model: model === 'inherit' ? undefined : model,
    effort: values.effort,
    permissionMode: permissionMode === 'manual' ? 'default' : permissionMode,
    maxTurns: values.maxTurns,
    skills: namesIn(skills),
    mcpServers: definition.servers,
    hooks: definition.hooks,
    memory: values.memory,
    background: values.background,
    omitClaudeMd: values.omitClaudeMd,
    isolation: values.isolation,
    color: values.color,
    initialPrompt: values.initialPrompt,
    autoCompactWindow: values.autoCompactWindow,
    cacheTtl: values.cacheTtl,
    maxBudgetUsd: values.maxBudgetUsd,
  } as const;
  const prompt = once(promptOf);
  const hash = once(() => sha256(JSON.stringify([fields, prompt()])));
  const fill = (text: string): string => fillVariables(text, definition.variables);
  const agent: Agent = {
    ...fields,
    tools: fields.tools?.map(fill),
    disallowedTools: fields.disallowedTools.map(fill),
    source: definition.source,
    file: definition.file,
    get prompt() {
      return fill(prompt());
    },
    get hash() {
      return hash();
    },
  };
  return { ...definition, name, agent };
}
