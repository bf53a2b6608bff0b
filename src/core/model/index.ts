// What the front ends use of providers and models. The driver for an API loads only when it is used.
export { PROVIDER_NAME, type ProviderEntry, readProviders, saveProvider } from '../config/providers.ts';
export { claudeModels, isClaude, lineOf } from './catalogue.ts';
export {
  ANTHROPIC,
  addressOf,
  endpointFromEnvironment,
  environmentFor,
  lacksKey,
  recordOf,
  type Server,
  serverAddress,
  serverOf,
} from './endpoint.ts';
export { listedModels, lookUpModel, namedModels, rememberModels } from './listings.ts';
export { findLocalServers, type LocalServer } from './local.ts';
export { userModels } from './models.ts';
export { ALIAS_NAMES, idFor, splitName } from './names.ts';
export {
  type Model,
  ModelError,
  type ModelRequest,
  type Provider,
  type Reply,
  type ReplyListener,
} from './provider.ts';
export { moveOf, orUnusable, type Providers, route, type Unusable } from './router.ts';
export { serverProvider, tryModel } from './server-provider.ts';
