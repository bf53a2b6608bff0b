// What the front ends use of permissions.
export { resolveMode } from './mode.ts';
export { visibility } from './visibility.ts';
