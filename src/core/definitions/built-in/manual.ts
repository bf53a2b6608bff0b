import agents from '../../../../docs/agents.md';
import tools from '../../../../docs/tools.md';

const PAGES = { agents, tools };

/** The pages of the manual that `guide` answers from. Only its own runs send them. */
export function manual(): string {
  return Object.entries(PAGES)
    .map(([name, text]) => `\n<page path="docs/${name}.md">\n${text}</page>\n`)
    .join('');
}
