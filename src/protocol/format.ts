// Figures as every front end writes them.

export function formatCost(usd: number | null): string {
  if (usd === null) return 'cost unknown';
  if (usd > 0 && usd < 0.001) return '<$0.001';
  return `$${usd.toFixed(usd > 0 && usd < 0.1 ? 3 : 2)}`;
}

/** USD per million tokens, such as 2, 0.10 or 0.075. */
export function formatRate(usd: number): string {
  return String(Number(usd.toPrecision(4))).replace(/\.\d$/, '$&0');
}

/** A model's price, from USD per million tokens. */
export function formatPrice(price: { readonly input: number; readonly output: number } | undefined): string {
  if (!price) return 'price unknown';
  const { input, output } = price;
  return input || output ? `$${formatRate(input)} in, $${formatRate(output)} out per million tokens` : 'free';
}

export function formatTokens(count: number): string {
  if (count < 1000) return String(count);
  if (count < 999_500) return `${(count / 1000).toFixed(count < 9950 ? 1 : 0)}K`;
  return `${(count / 1_000_000).toFixed(1)}M`;
}

export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  return `${Math.floor(seconds / 3600)}h ${Math.floor(seconds / 60) % 60}m`;
}

/** The first line of a text, cut to a length. */
export function headline(text: string, length = 80): string {
  const characters = Array.from(/\S.*/.exec(text)?.[0].slice(0, 2 * length + 2) ?? '');
  return characters.length > length ? `${characters.slice(0, length - 1).join('')}…` : characters.join('');
}

const SUBJECT_KEYS = [
  'command',
  'pattern',
  'file_path',
  'filePath',
  'subject',
  'notebook_path',
  'url',
  'query',
  'skill',
  'description',
  'to',
];

/** What a tool call is about, in one line: its command, file, pattern or address. */
export function subjectOf(input: unknown): string {
  const fields: Record<string, unknown> = typeof input === 'object' ? { ...input } : {};
  if (typeof fields.plan === 'string') return headline(fields.plan.replace(/^#+ /, ''), 160);
  return headline(SUBJECT_KEYS.map((key) => fields[key]).find((value) => typeof value === 'string') ?? '', 160);
}

/** Text as a Markdown code block. The fence is longer than any run of backticks inside it. */
export function fenced(text: string, language = ''): string {
  const fence = '`'.repeat(
    Array.from(text.matchAll(/`{3,}/g)).reduce((most, [ticks]) => Math.max(most, ticks.length + 1), 3),
  );
  return text && `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

/** A name with `_` for each character that a tool's name cannot have. */
export function toolSafeName(name: string): string {
  return name.replace(/[^\w-]/g, '_');
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}
