// What the front ends use of the configuration.

export { type AgentEntry, type AgentSource } from './agents/agent.ts';
export { MAIN_AGENT } from './agents/built-in/index.ts';
export { activeAgents, discoverAgents, findAgent } from './agents/discover.ts';
export { FIELDS, type Field, fieldNamed } from './agents/fields.ts';
export { findFrontmatter } from './agents/frontmatter.ts';
export { builtInSpelling, TOOL_NAMES } from './agents/tool-names.ts';
export { type Config, readConfig } from './config.ts';
export { HOOK_EVENTS, type HookEvent, hookEvent } from './hooks/events.ts';
export { SKILL_FIELDS, skillFieldNamed } from './skills/fields.ts';
export { placesOf, projectFolders } from './sources.ts';
export { type Feature, rememberTrust, untrustedFeatures } from './trust.ts';
export { unsupportedIn } from './unsupported.ts';
