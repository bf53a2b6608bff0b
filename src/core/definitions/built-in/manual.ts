import agents from '../../../../docs/agents.md';
import authoring from '../../../../docs/authoring.md';
import chat from '../../../../docs/chat.md';
import commandLine from '../../../../docs/command-line.md';
import differences from '../../../../docs/differences.md';
import models from '../../../../docs/models.md';
import permissionsAndHooks from '../../../../docs/permissions-and-hooks.md';
import reviews from '../../../../docs/reviews.md';
import runs from '../../../../docs/runs.md';
import settingsAndLimits from '../../../../docs/settings-and-limits.md';
import tools from '../../../../docs/tools.md';
import workflows from '../../../../docs/workflows.md';
import worktrees from '../../../../docs/worktrees.md';

const PAGES = {
  agents,
  authoring,
  chat,
  'command-line': commandLine,
  differences,
  models,
  'permissions-and-hooks': permissionsAndHooks,
  reviews,
  runs,
  'settings-and-limits': settingsAndLimits,
  tools,
  workflows,
  worktrees,
};

/** The pages of the manual that `guide` answers from. Only its own runs send them. */
export function manual(): string {
  return Object.entries(PAGES)
    .map(([name, text]) => `\n<page path="docs/${name}.md">\n${text}</page>\n`)
    .join('');
}
