import type { Agent } from '../../../src/core/config/agents/agent.ts';
import { readConfig } from '../../../src/core/config/config.ts';
import { rulesFrom } from '../../../src/core/config/rules.ts';
import type { Access } from '../../../src/core/permissions/access.ts';
import { deciderFor } from '../../../src/core/permissions/decide.ts';
import { type Policy, rulesInForce } from '../../../src/core/permissions/policy.ts';
import type { Verdict } from '../../../src/core/permissions/verdict.ts';
import type { PermissionMode } from '../../../src/protocol/choices.ts';
import type { Project } from '../../support/project.ts';

export interface Setup {
  readonly mode?: PermissionMode;
  readonly allow?: string[];
  readonly ask?: string[];
  readonly deny?: string[];
  readonly tools?: string[];
}

export function agentWith(fields: Partial<Agent> = {}): Agent {
  const lists = { disallowedTools: [], skills: [], mcpServers: [], hooks: [] };
  return { name: 'helper', description: '', prompt: '', source: 'project', hash: 'one', ...lists, ...fields };
}

function policyIn({ workspace, dir }: Project, setup: Setup): Policy {
  const rules = (texts: string[] = []) => rulesFrom(texts, 'settings.json', dir);
  return {
    scope: rulesInForce(readConfig(workspace), agentWith({ tools: setup.tools })).scope,
    allow: rules(setup.allow),
    ask: rules(setup.ask),
    deny: rules(setup.deny),
    workspace,
    mode: setup.mode ?? 'default',
    cwd: dir,
    folders: [dir],
    readable: () => [],
  };
}

export async function verdictOn(project: Project, tool: string, access: Access, setup: Setup = {}): Promise<Verdict> {
  return (await deciderFor({ tool, access }))(policyIn(project, setup));
}

export function shellVerdict(project: Project, command: string, setup?: Setup): Promise<Verdict> {
  return verdictOn(project, 'Bash', { kind: 'shell', command }, setup);
}
