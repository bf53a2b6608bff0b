// Frontmatter is read one entry at a time, so that a mistake in one costs only that one.
import { isMap, isNode, isScalar, isSeq, parseDocument, stringify } from 'yaml';
import { isRecord, once } from '../../../system/values.ts';
import type { Span } from '../../problem.ts';
import { fieldNamed } from '../fields.ts';
import type { Entry, Path } from './entry.ts';
import { meantField } from './lost-limits.ts';
import { parseStrictly, readYamlValue } from './yaml-value.ts';

interface Block {
  readonly key: string;
  readonly keySpan: Span;
  readonly start: number;
  readonly afterColon: number;
  end: number;
}

const KEY = /^(["']?)([^\s#:"'-][^:]{0,80}?)\1[ \t]*:/;
const USUAL_KEY = /^[\p{L}_$][\p{L}\p{N}_. -]*$|^<<$/u;

/** The entries of the YAML that starts at an offset of its file. Text before the first key has the key ''. */
export function yamlEntries(yaml: string, offset: number): Entry[] {
  const newline = yaml.includes('\r') ? '\r\n' : '\n';
  const blocks = splitBlocks(yaml);
  // YAML with anchors, an indented mapping or braces cannot be split by entry, so it must be valid as a whole.
  const whole = blocks[0]?.key === '' || /[:-]\s+&\S/.test(yaml) ? parseStrictly(yaml).value : undefined;
  if (!isRecord(whole)) return blocks.map((block) => entryOf(block, yaml, offset, newline));
  return parsedBlocks(yaml).map((block) => ({
    ...entryOf(block, yaml, offset, newline),
    read: () => ({ value: whole[block.key] }),
  }));
}

function splitBlocks(yaml: string): Block[] {
  const blocks: Block[] = [];
  let runsOn = false;
  for (const { 0: untrimmed, index: start } of yaml.matchAll(/[^\n]+/g)) {
    const line = untrimmed.trimEnd();
    const open = blocks.at(-1);
    if (line === '' || (open ? line : line.trimStart()).startsWith('#')) continue;
    const end = start + line.length;
    const [head = '', quote = '', key] = KEY.exec(line) ?? [];
    if (key !== undefined && ((!runsOn && USUAL_KEY.test(key) && !line.charAt(head.length).trim()) || isField(key))) {
      const keySpan = { start: start + quote.length, end: start + quote.length + key.length };
      blocks.push({ key, keySpan, start, afterColon: start + head.length, end });
      runsOn = /^("([^"\\]|\\.)*|'[^']*)$/.test(line.slice(head.length).trimStart()) && isProse(key);
    } else if (open) {
      open.end = end;
      runsOn = /^\S/.test(line) ? isProse(open.key) : runsOn && !/["']$/.test(line);
    } else {
      blocks.push({ key: '', keySpan: { start, end }, start, afterColon: start, end });
    }
  }
  return blocks;
}

/** Once a text has run on over unindented lines, `user: "..."` is a part of it, and only one of these keys ends it. */
function isField(key: string): boolean {
  const field = fieldNamed(key);
  if (field) return field.name === key || field.limit === true;
  return !/^[A-Z]/.test(key) && fieldNamed(meantField(key) ?? '')?.limit === true;
}

function isProse(key: string): boolean {
  return fieldNamed(key)?.prose === true;
}

function parsedBlocks(yaml: string): Block[] {
  const { contents } = parseDocument(yaml);
  return (isMap(contents) ? contents.items : []).flatMap(({ key, value }) => {
    if (!isScalar(key)) return [];
    const [start, keyEnd] = key.range;
    const afterColon = yaml.indexOf(':', keyEnd) + 1 || keyEnd;
    const end = Math.max(afterColon, yaml.slice(0, value?.range[1] ?? 0).trimEnd().length);
    return { key: String(key.value), keySpan: { start, end: keyEnd }, start, afterColon, end };
  });
}

function entryOf(block: Block, yaml: string, offset: number, newline: string): Entry {
  const inFile = (start: number, end: number): Span => ({ start: offset + start, end: offset + end });
  const rest = yaml.slice(block.afterColon, block.end);
  const source = rest.replace(/^[ \t\r\n]+/, '');
  const span = inFile(block.start, block.end);
  const keySpan = inFile(block.keySpan.start, block.keySpan.end);
  const written = { key: block.key, keySpan, source, valueSpan: inFile(block.end - source.length, block.end) };
  const tree = once(() => parseDocument(yaml.slice(block.start, block.end)).contents);
  const indent = /^ */.exec(yaml.slice(yaml.lastIndexOf('\n', block.start) + 1, block.start))?.[0] ?? '';
  return {
    ...written,
    span,
    read: once(() => readYamlValue(written, rest.slice(0, rest.length - source.length), newline)),
    locate(path, part) {
      const [start, end] = rangeAt(tree(), [block.key, ...path], part) ?? [];
      if (start === undefined || end === undefined) return keySpan;
      // Of a value that takes several lines, the first is enough to point at.
      const [line = ''] = yaml.slice(block.start + start, block.start + end).split(/\r?\n/, 1);
      return inFile(block.start + start, block.start + start + line.length);
    },
    rewrite(fields) {
      const text = Object.keys(fields).length > 0 ? stringify(fields, { lineWidth: 0 }).trimEnd() : '';
      if (text) return { ...span, text: text.replaceAll('\n', newline + indent) };
      return {
        start: span.start - indent.length,
        end: offset + (yaml.indexOf('\n', block.end) + 1 || block.end),
        text,
      };
    },
  };
}

function rangeAt(node: unknown, [step, ...rest]: Path, part?: 'key'): readonly number[] | undefined {
  const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
  if (pair && part === 'key' && rest.length === 0) return rangeAt(pair.key, []);
  const child = isSeq(node) && typeof step === 'number' ? node.items[step] : pair?.value;
  if (child) return rangeAt(child, rest, part);
  return isNode(node) ? (node.range ?? undefined) : undefined;
}
