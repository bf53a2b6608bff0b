import agents from '../../../../docs/agents.md';
import authoring from '../../../../docs/authoring.md';
import permissionsAndHooks from '../../../../docs/permissions-and-hooks.md';
import reviews from '../../../../docs/reviews.md';
import tools from '../../../../docs/tools.md';
import workflows from '../../../../docs/workflows.md';

const PAGES = { agents, authoring, 'permissions-and-hooks': permissionsAndHooks, reviews, tools, workflows };

/** The pages of the manual that `guide` answers from. Only its own runs send them. */
export function manual(): string {
  return Object.entries(PAGES)
    .map(([name, text]) => `\n<page path="docs/${name}.md">\n${text}</page>\n`)
    .join('');
}
