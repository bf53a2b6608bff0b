// The example project, and the finding that a scripted review of it reports.
import { EXAMPLE, makeProject } from '../support/project.ts';

export const example = (files = {}) => makeProject(files, { from: EXAMPLE, git: true });

export const QUANTITY = {
  file: 'src/cart.js',
  line: 9,
  severity: 'high',
  category: 'correctness',
  summary: 'The subtotal ignores `item.quantity`.',
  failure_scenario: 'Three copies of a book are charged as one.',
  suggestion: '    sum += item.price * item.quantity;',
};
