// What the front ends use to find, check and start workflows.
export {
  discoverWorkflows,
  findWorkflow,
  IN_PROJECT,
  WORKFLOW_FILES,
  type WorkflowEntry,
  workflowFolders,
} from './discover.ts';
export { commandsOf, NAME, type Workflow } from './format.ts';
export { checkWorkflowText } from './parse.ts';
export { retryItem } from './retry.ts';
export { inputsFromText, inputsOfRun, workflowCommand } from './start.ts';
