import * as z from 'zod';
import { invocableSkills, skillText } from '../context/skills.ts';
import { UserError } from '../system/errors.ts';
import { defineTool } from './tool.ts';

export const skill = defineTool({
  name: 'Skill',
  description: 'Loads the instructions of a listed skill. Do so before you start on work that the skill covers.',
  input: z.object({ skill: z.string().min(1), args: z.string().optional() }),
  access: (request) => ({ kind: 'skill', name: bareName(request.skill) }),
  async run(request, context) {
    const skills = invocableSkills(context.config());
    const found = skills.find(({ name }) => name === bareName(request.skill));
    if (found) return { content: skillText(found, request.args) };
    const names = skills.slice(0, 100).map(({ name }) => name);
    throw new UserError(`There is no skill "${request.skill}" that you may load. The skills are: ${names.join(', ')}`);
  },
});

function bareName(name: string): string {
  return name.trim().replace(/^\//, '');
}
