// What a new agent starts from: a template, or a model's draft.
import { parse } from 'yaml';
import * as z from 'zod';
import { MODEL_ALIASES } from '../../../protocol/choices.ts';
import type { Launch } from '../../../protocol/launch.ts';
import { DRAFTER } from '../../config/agents/built-in/index.ts';
import { findFrontmatter } from '../../config/agents/frontmatter.ts';
import { TOOL_NAMES } from '../../config/agents/tool-names.ts';
import { splitRules } from '../../config/rules.ts';
import { agentFileText } from '../write.ts';
import { TEMPLATES } from './all.ts';

export interface Draft {
  readonly name: string;
  readonly description: string;
  readonly tools: readonly string[];
  readonly model: string;
  readonly prompt: string;
  /** A template's other fields, such as its hooks. */
  readonly more?: Readonly<Record<string, unknown>>;
}

export function templateDrafts(): Draft[] {
  return TEMPLATES.map((text) => {
    const { start, end, bodyStart } = findFrontmatter(text) ?? {};
    const { name, description, tools, model, ...more } = parse(text.slice(start, end));
    return { name, description, tools: splitRules(tools), model, prompt: text.slice(bodyStart).trim(), more };
  });
}

export function draftText({ name, description, tools, model, prompt, more }: Draft): string {
  return agentFileText({ name, description, tools, model, ...more }, prompt);
}

/** The fields that a model may draft. It cannot add hooks, servers or a permission mode. */
export const modelDraft = z.object({
  name: z.string().min(1),
  description: z.string().min(1),
  tools: z.array(z.enum(TOOL_NAMES.map(({ name }) => name))),
  model: z.enum([...MODEL_ALIASES, 'inherit']),
  prompt: z.string().min(1),
});

/** A task for the read-only drafter, whose report is a `modelDraft`. */
export function draftingLaunch(job: string): Launch {
  const { $schema: _dialect, ...schema } = z.toJSONSchema(modelDraft);
  return {
    agent: DRAFTER.name,
    title: 'Draft an agent',
    task: `<job>\n${job}\n</job>`,
    report: { kind: 'json', schema },
  };
}
