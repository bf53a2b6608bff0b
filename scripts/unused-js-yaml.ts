// Stands in for js-yaml in the bundles. gray-matter imports it for a default engine, and Deputy always gives another.
export function safeLoad(): never {
  throw new Error('js-yaml is not bundled.');
}

export const safeDump = safeLoad;
