import agents from '../../../../../docs/agents.md';
import authoring from '../../../../../docs/authoring.md';
import chat from '../../../../../docs/chat.md';
import commandLine from '../../../../../docs/command-line.md';
import commands from '../../../../../docs/commands.md';
import differences from '../../../../../docs/differences.md';
import evals from '../../../../../docs/evals.md';
import hooks from '../../../../../docs/hooks.md';
import models from '../../../../../docs/models.md';
import permissions from '../../../../../docs/permissions.md';
import reviews from '../../../../../docs/reviews.md';
import runs from '../../../../../docs/runs.md';
import sandbox from '../../../../../docs/sandbox.md';
import settingsAndLimits from '../../../../../docs/settings-and-limits.md';
import statistics from '../../../../../docs/statistics.md';
import storedData from '../../../../../docs/stored-data.md';
import tools from '../../../../../docs/tools.md';
import workflows from '../../../../../docs/workflows.md';
import worktrees from '../../../../../docs/worktrees.md';
import { once } from '../../../system/values.ts';
import type { Agent } from '../agent.ts';
import { type Definition, parseAgentFile } from '../definition.ts';
import bash from './bash.md';
import codeReviewer from './code-reviewer.md';
import drafter from './drafter.md';
import explore from './explore.md';
import generalPurpose from './general-purpose.md';
import guide from './guide.md';
import hook from './hook.md';
import main from './main.md';
import plan from './plan.md';

const PAGES = {
  agents,
  authoring,
  chat,
  'command-line': commandLine,
  commands,
  differences,
  hooks,
  evals,
  models,
  permissions,
  reviews,
  runs,
  sandbox,
  'settings-and-limits': settingsAndLimits,
  statistics,
  'stored-data': storedData,
  tools,
  workflows,
  worktrees,
};

/** The pages of the manual that `guide` answers from. Only its own runs send them. */
function manual(): string {
  return Object.entries(PAGES)
    .map(([name, text]) => `\n<page path="docs/${name}.md">\n${text}</page>\n`)
    .join('');
}

/** Leads a conversation for which no agent was chosen. Reviews and workflows run as it too, since it has no limits. */
export const MAIN_AGENT: Agent = {
  name: 'main',
  description: 'The main conversation',
  prompt: main,
  source: 'built-in',
  hash: 'main',
  disallowedTools: [],
  skills: [],
  mcpServers: [],
  hooks: [],
};

/** Decides a hook of the type `agent`. It is in no list of agents, and no file can take its name. */
export const HOOK_AGENT: Agent = {
  ...MAIN_AGENT,
  name: 'deputy:hook',
  description: 'Checks a step for a hook',
  prompt: hook,
  hash: 'hook',
  tools: ['Read', 'Grep', 'Glob', 'Bash'],
  maxTurns: 50,
};

/** Drafts a new agent for the editor. It is in no list of agents, and no file can take its name. */
export const DRAFTER: Agent = {
  ...MAIN_AGENT,
  name: 'deputy:drafter',
  description: 'Drafts an agent',
  prompt: drafter,
  hash: 'drafter',
  tools: ['Read', 'Grep', 'Glob'],
  permissionMode: 'plan',
};

export const builtInDefinitions: () => Definition[] = once(() =>
  [generalPurpose, explore, plan, bash, codeReviewer, guide + manual()].map((text) =>
    parseAgentFile(text, { source: 'built-in' }),
  ),
);
