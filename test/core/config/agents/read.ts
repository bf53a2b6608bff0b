import { checkAgentText } from '../../../../src/core/authoring/check.ts';
import type { Agent } from '../../../../src/core/config/agents/agent.ts';
import { parseAgentFile } from '../../../../src/core/config/agents/definition.ts';
import { fixAll, type Problem } from '../../../../src/core/config/problem.ts';
import type { Project } from '../../../support/project.ts';

/** An agent file with some more lines of frontmatter. */
export function withFields(lines: string): string {
  return `---\nname: scout\ndescription: Finds things in the code when asked.\n${lines}\n---\n\nLook around.\n`;
}

/** What a text means, or undefined when it does not load. */
export function meaningOf(text: string): Agent | undefined {
  const { agent } = parseAgentFile(text, { source: 'project' });
  return agent && { ...agent };
}

export function problemsOf(project: Project, text: string): Problem[] {
  return checkAgentText(project.config, project.path('.claude/agents/scout.md'), text);
}

/** The errors and warnings. */
export function faultsOf(project: Project, text: string): Problem[] {
  return problemsOf(project, text).filter(({ severity }) => severity !== 'info');
}

export function fixed(project: Project, text: string): string {
  return fixAll(text, (each) => problemsOf(project, each));
}
