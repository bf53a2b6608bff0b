import * as z from 'zod';
import { textOf } from '../../protocol/wire.ts';
import { readBody } from '../system/async.ts';
import { attempt, messageOf, UserError } from '../system/errors.ts';
import { clip } from '../system/text.ts';
import { MAX_RESULT_CHARACTERS, Output } from './bounds.ts';
import { defineTool, type ToolContext } from './tool.ts';
import extraction from './web-fetch.md';

const TIMEOUT_MS = 30_000;
const MAX_REDIRECTS = 10;
const MAX_MEGABYTES = 5;
/** Fits the small model's cheap tier. */
const MAX_CONSULTED_CHARACTERS = 250_000;
const HEADERS = { accept: 'text/markdown, text/html;q=0.9, */*;q=0.5', 'user-agent': 'Deputy' };

export const webFetch = defineTool({
  name: 'WebFetch',
  description: 'Fetches a web page as Markdown. Of a long page you get the parts that answer your prompt.',
  input: z.object({
    url: z.string().refine(isWebAddress, 'Give a whole http or https address, with no user name or password'),
    prompt: z.string().optional().describe('What you want from the page'),
  }),
  access: ({ url }) => ({ kind: 'fetch', url }),
  async run({ url, prompt }, context) {
    const response = await follow(new URL(url), context);
    const text = await pageText(response, context.signal);
    if (!response.ok) throw new UserError(`${response.url} answered ${response.status}.\n${clip(text, 500)}`.trim());
    const output = new Output(context);
    output.add(response.url === new URL(url).href ? text : `[Redirected to ${response.url}]\n${text}`);
    if (!prompt || text.length <= MAX_RESULT_CHARACTERS)
      return { content: output.text().trim() || 'The page is empty.' };
    const reply = await context.askModel({
      purpose: 'Reading a long web page',
      model: 'fast',
      system: extraction,
      content: `<page>\n${clip(text, MAX_CONSULTED_CHARACTERS)}\n</page>\n\n${prompt}`,
      maxTokens: 4000,
    });
    const read = text.length > MAX_CONSULTED_CHARACTERS ? 'the start of a long page' : 'a long page';
    return { content: `${textOf(reply)}\n\n[A small model took this from ${read}. The page is in ${output.file}]` };
  },
});

function isWebAddress(address: string): boolean {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  return url !== undefined && /^https?:$/.test(url.protocol) && !url.username && !url.password;
}

async function follow(start: URL, context: ToolContext): Promise<Response> {
  let url = start;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const signal = AbortSignal.any([context.signal, AbortSignal.timeout(TIMEOUT_MS)]);
    const response = await fetch(url, { redirect: 'manual', headers: HEADERS, signal }).catch((error: unknown) => {
      const cause = (error instanceof Error && error.cause) || error;
      throw new UserError(`${url.href} cannot be fetched: ${messageOf(cause)}`);
    });
    const location = response.headers.get('location');
    if (response.status < 300 || response.status > 399 || !location) return response;
    await response.body?.cancel();
    const next = new URL(location, url);
    if (!isWebAddress(next.href)) throw new UserError(`${url.href} redirects to something that is not a web page.`);
    if (next.origin !== url.origin) await context.permit({ kind: 'fetch', url: next.href });
    url = next;
  }
  throw new UserError(`${start.href} redirects more than ${MAX_REDIRECTS} times.`);
}

async function pageText(response: Response, signal: AbortSignal): Promise<string> {
  const type = response.headers.get('content-type')?.toLowerCase() ?? 'text/plain';
  // Like a browser, this passes over a charset that is no standard name, such as MySQL's utf8mb4.
  const decoder = attempt(() => new TextDecoder(/charset="?([\w-]+)/.exec(type)?.[1])) ?? new TextDecoder();
  const text = decoder.decode(await readBody(response, MAX_MEGABYTES));
  if (/^(image\/(?!svg)|audio|video|application\/pdf)/.test(type) || text.includes('\0')) {
    throw new UserError(`${response.url} is ${type}, not text. Download it to read it.`);
  }
  return type.includes('html') ? (await import('./html.ts')).markdownOf(text, response.url, signal) : text;
}
