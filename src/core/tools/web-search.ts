import * as z from 'zod';
import { UserError } from '../system/errors.ts';
import { bounded } from './bounds.ts';
import { defineTool } from './tool.ts';
import guidance from './web-search.md';

const MAX_SEARCHES = 3;

// The search runs on the model's server, where no permission check could stop it. So it is a request of its own.
export const webSearch = defineTool({
  name: 'WebSearch',
  description: 'Searches the web. Gives a summary and its sources.',
  input: z.object({
    query: z.string().min(1).max(2000),
    allowed_domains: z.array(z.string()).optional(),
    blocked_domains: z.array(z.string()).optional(),
  }),
  access: ({ query }) => ({ kind: 'search', query }),
  async run({ query, allowed_domains = [], blocked_domains = [] }, context) {
    if (allowed_domains.length > 0 && blocked_domains.length > 0) {
      throw new UserError('Give allowed_domains or blocked_domains, not both.');
    }
    const domains =
      allowed_domains.length > 0 ? { allowed_domains } : blocked_domains.length > 0 && { blocked_domains };
    const reply = await context.askModel({
      purpose: 'Web search',
      model: 'fast',
      system: guidance,
      content: query,
      maxTokens: 4000,
      tools: [
        {
          type: 'web_search_20260318',
          name: 'web_search',
          allowed_callers: ['direct'],
          max_uses: MAX_SEARCHES,
          ...domains,
        },
      ],
    });
    const searches = reply.flatMap((block) => (block.type === 'web_search_tool_result' ? [block.content] : []));
    const found = searches.filter((search) => Array.isArray(search));
    // Without a search, the reply would come from the model's memory and look like a search result.
    if (found.length === 0) {
      const [failure] = searches.flatMap((search) => (Array.isArray(search) ? [] : [search.error_code]));
      throw new UserError(`No search was made (${failure ?? "the model's server may not offer web search"}).`);
    }
    const sources = new Set(found.flat().map(({ title, url }) => `- ${title}: ${url}`));
    if (sources.size === 0) return { content: 'The search found nothing.' };
    const summary = reply.map((block) => (block.type === 'text' ? block.text : '')).join('');
    return { content: bounded(context, `${summary}\n\nSources:\n${[...sources].join('\n')}`.trim()) };
  },
});
