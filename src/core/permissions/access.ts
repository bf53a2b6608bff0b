/** What a call touches, which is all that permissions need to know of it. Paths are absolute, links unresolved. */
export type Access =
  | { readonly kind: 'none' }
  | { readonly kind: 'read'; readonly path: string }
  | { readonly kind: 'write'; readonly path: string }
  | { readonly kind: 'shell'; readonly command: string }
  | { readonly kind: 'fetch'; readonly url: string }
  | { readonly kind: 'search'; readonly query: string }
  | { readonly kind: 'skill'; readonly name: string }
  | { readonly kind: 'agent'; readonly name: string }
  | { readonly kind: 'mcp'; readonly readOnly?: boolean };
