import { type Definition, parseAgentFile } from '../definition.ts';
import { once } from '../read/entry.ts';
import bash from './bash.md';
import codeReviewer from './code-reviewer.md';
import explore from './explore.md';
import generalPurpose from './general-purpose.md';
import guide from './guide.md';
import { manual } from './manual.ts';
import plan from './plan.md';

export const builtInDefinitions: () => Definition[] = once(() =>
  [generalPurpose, explore, plan, bash, codeReviewer, guide + manual()].map((text) =>
    parseAgentFile(text, { source: 'built-in' }),
  ),
);
