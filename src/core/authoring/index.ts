// What the front ends use to check, explain and write agents.
export { checkAgentText, checkSettingsText } from './check.ts';
export { AGENT_FILES, type CheckedFile, checkFiles, PLUGIN_FILES, SETTINGS_FILES, SKILL_FILES } from './check-files.ts';
export { checkContexts, placementIn } from './checks/context.ts';
export { checkPluginText, isPluginFile } from './checks/plugins.ts';
export { launchWarnings } from './checks/references.ts';
export { checkSkillText, isSkillFile } from './checks/skills.ts';
export { hookScripts } from './hook-scripts.ts';
export { type Draft, draftingLaunch, draftText, modelDraft, templateDrafts } from './templates/draft.ts';
export { convertNamedSubagent, copyOfAgent, withoutNamedSubagent } from './write.ts';
