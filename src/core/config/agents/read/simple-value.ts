// Nine values in ten have one of a few simple shapes, which the YAML parser takes far longer to read than this does.

/** What YAML makes of the text after a key's colon, or undefined when that is not obvious. */
export function simpleValue(text: string): unknown {
  if (/[\t\r]/.test(text)) return undefined;
  if (text.startsWith('\n')) return blockList(text) ?? blockMap(text);
  const line = text.replace(/^ +/, '');
  if (line.includes('\n')) return literalBlock(line);
  const inner = /^\[(.*)\]$/.exec(line)?.[1];
  if (inner === undefined) return scalar(line);
  if (inner === '') return [];
  return /[[\]{}]/.test(inner) ? undefined : scalars(inner.split(','));
}

function scalar(written: string): unknown {
  const text = written.replace(/^ +/, '');
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  if (/^(true|false|null)$/i.test(text)) return text === 'true' || text === 'false' ? text === 'true' : undefined;
  if (/^\p{L}(?:[^:#]|:(?=\S))*(?<! )$/u.test(text)) return text;
  if (/^'[^']*'$/.test(text)) return text.slice(1, -1);
  return /^"(?:[^"\\\p{Cc}]|\\["\\n])*"$/u.test(text) ? JSON.parse(text) : undefined;
}

function scalars(items: readonly string[]): unknown[] | undefined {
  const values = items.map(scalar);
  return values.includes(undefined) ? undefined : values;
}

function blockList(text: string): unknown[] | undefined {
  const dash = /^\n *- /.exec(text)?.[0];
  const items = dash === undefined ? [] : text.split(dash).slice(1);
  return items.length > 0 && !items.some((item) => item.includes('\n')) ? scalars(items) : undefined;
}

function blockMap(text: string): Record<string, unknown> | undefined {
  const indent = /^\n {1,16}(?=[a-z])/.exec(text)?.[0];
  if (indent === undefined || new RegExp(`\\n(?!\\n|${indent.slice(1)})`).test(text)) return undefined;
  const pairs = text
    .replaceAll(indent, '\n')
    .split(/\n+(?=\S)/)
    .slice(1)
    .map((pair) => {
      const [, key = '', rest] = /^(?!true|false|null)([a-z]\w{0,80}):([ \n].*)$/s.exec(pair) ?? [];
      return [key, rest === undefined ? undefined : simpleValue(rest)] as const;
    });
  const isSimple = pairs.every(([, value]) => value !== undefined) && new Map(pairs).size === pairs.length;
  return isSimple ? Object.fromEntries(pairs) : undefined;
}

function literalBlock(text: string): string | undefined {
  const [head = '', strip, indent] = /^\|(-?)\n( +)(?=\S)/.exec(text) ?? [];
  if (indent === undefined) return undefined;
  const lines = (indent + text.slice(head.length)).split('\n');
  if (!lines.every((line) => line === '' || line.startsWith(indent)) || !/\S$/.test(text)) return undefined;
  return lines.map((line) => line.slice(indent.length)).join('\n') + (strip ? '' : '\n');
}
