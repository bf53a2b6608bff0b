// What the front ends use to describe a provider. A provider itself is loaded only when it is used.
export { ALIASES, claudeModels, factsOf, isAlias } from './catalogue.ts';
export { ANTHROPIC, type Endpoint, endpointFromEnvironment, environmentFor, serverAddress } from './endpoint.ts';
export { findLocalServers, type LocalServer, ServerInspector } from './local.ts';
export { ModelError, type ModelRequest, type Provider, type Reply, type ReplyListener } from './provider.ts';
