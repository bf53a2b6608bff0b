/** What a command is given: a workflow's name, or its row in the view. */
export type Target = string | { readonly name: string };

/** The read-only source of a ready workflow, which has no file. */
export const READY_SCHEME = 'deputy-workflow';
