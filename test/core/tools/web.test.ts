import { expect, test } from 'vitest';
import { call, type Request, taskText } from '../../stand-in/server.ts';
import { makeProject } from '../../support/project.ts';
import { drive } from './drive.ts';
import { serve } from './serve.ts';

const fetchPage = (url: string, prompt = 'The price') => call('WebFetch', { url, prompt });
const html = (body: string) => new Response(body, { headers: { 'content-type': 'text/html' } });

test('WebFetch gives Markdown, or the reason why not', async () => {
  const url = await serve((request) => {
    const pages: Record<string, () => Response> = {
      '/moved': () => new Response(null, { status: 302, headers: { location: '/page' } }),
      '/loop': () => new Response(null, { status: 302, headers: { location: '/loop' } }),
      '/page': () =>
        html('<h1>Tea</h1><script>bad()</script><a href="/more">More</a><table><tr><td>a<td>b<tr><td>1<td>2</table>'),
      '/latin': () =>
        new Response(Buffer.from('café', 'latin1'), { headers: { 'content-type': 'text/plain; charset=ISO-8859-1' } }),
      '/huge': () => new Response('x'.repeat(6_000_000)),
      '/binary': () => new Response(new Uint8Array(10)),
    };
    return pages[new URL(request.url).pathname]?.() ?? new Response('Gone', { status: 404 });
  });
  const project = makeProject({ a: 'local' });
  const paths = ['/moved', '/latin', '/nope', '/loop', '/huge', '/binary'];
  const { texts } = await drive(project, [
    ...paths.map((path) => fetchPage(url + path)),
    fetchPage(`file://${project.path('a')}`),
  ]);
  expect(texts).toEqual([
    `[Redirected to ${url}/page]\n# Tea\n\n[More](${url}/more)\n\n| a | b |\n| 1 | 2 |`,
    'café',
    ...['answered 404', 'more than 10 times', 'larger than 5 MB', 'not text', 'http or https'].map((words) =>
      expect.stringContaining(words),
    ),
  ]);
});

test('a redirect to another host needs its own permission', async () => {
  let visits = 0;
  const other = await serve(() => html(`visit ${++visits}`));
  const url = await serve(() => Response.redirect(other.replace('127.0.0.1', 'localhost'), 302));
  const project = makeProject({}, { overrides: { allow: ['WebFetch(domain:127.0.0.1)'] } });
  const { results } = await drive(project, [fetchPage(url)], { mode: 'default' });
  expect(results).toMatchObject([{ isError: true, text: expect.stringContaining('localhost') }]);
  expect(visits).toBe(0);
});

test('a small model reads a long page', async () => {
  const url = await serve(() => html(`${'<p>Filler text.</p>'.repeat(4000)}<p>It costs 7.</p>`));
  const aside = (request: Request) => `${request.model}: ${/It costs.*/s.exec(taskText(request))?.[0]}`;
  const { texts } = await drive(makeProject(), [fetchPage(url)], { aside });
  expect(texts[0]).toMatch(/haiku.*It costs 7.*The price.*The page is in/s);
});

test('WebSearch gives sources, and never passes off memory as a search', async () => {
  const result = { type: 'web_search_result', title: 'Tea', url: 'https://tea.example/', encrypted_content: 'x' };
  const blocks = [
    { type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: { query: 'tea' } },
    { type: 'web_search_tool_result', tool_use_id: 'srvtoolu_1', content: [result] },
  ];
  const aside = (request: Request) => (taskText(request) === 'tea' ? { blocks, text: 'Tea is hot.' } : 'I recall so.');
  const searches = [
    call('WebSearch', { query: 'tea', allowed_domains: ['tea.example'] }),
    call('WebSearch', { query: 'coffee' }),
  ];
  const { texts, requests } = await drive(makeProject(), searches, { aside });
  expect(texts).toEqual([
    'Tea is hot.\n\nSources:\n- Tea: https://tea.example/',
    expect.stringContaining('No search was made'),
  ]);
  expect(requests[1]?.tools).toMatchObject([{ name: 'web_search', allowed_domains: ['tea.example'] }]);
});

test('a page keeps its structure, under any charset, however long or deep it is', async () => {
  const pages: Record<string, string> = {
    '/rich': `<title>T</title><p>Caf&eacute; <b>é</b> <a href=a><img alt=Logo></a><a href=b></a>\n and <code>x</code>.
      <ol start=3><li><p>One</p><ul><li>Sub</ul><li>Two</ol><pre><code>if (a &lt; b)\n  <b>c</b>;\n</code></pre><svg><text>No`,
    '/long': `<ol>${'<li>Item</li>'.repeat(230_000)}</ol>`,
    '/deep': '<div>'.repeat(500_000),
  };
  const headers = { 'content-type': 'text/html; charset=utf8mb4' };
  const url = await serve((request) => new Response(pages[new URL(request.url).pathname], { headers }));
  const { texts } = await drive(
    makeProject(),
    Object.keys(pages).map((path) => fetchPage(url + path, '')),
  );
  expect(texts).toEqual([
    `T\n\nCafé **é** [Logo](${url}/a) and \`x\`.\n\n3. One\n\n   - Sub\n4. Two\n\n\`\`\`\nif (a < b)\n  c;\n\`\`\``,
    expect.stringMatching(/^1\. Item\n[\s\S]*\n230000\. Item$/),
    'The page has elements more than 2000 deep.',
  ]);
});
