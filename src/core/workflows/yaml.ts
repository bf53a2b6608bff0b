// Reads YAML as people type it, and refuses what it would silently take for something else.
import { type Document, isPair, isScalar, parseDocument, type Scalar, visit } from 'yaml';
import { type Problem, problem } from '../config/problem.ts';
import { messageOf } from '../system/errors.ts';

const LONGEST_FILE = 256 * 1024;
export const QUOTE_IT = 'Put quotes around a value that begins with {{ or holds ": ".';
const ADVICE: Partial<Record<string, string>> = {
  TAB_AS_INDENT: 'Indent with spaces.',
  DUPLICATE_KEY: 'Remove one of the two.',
  BAD_INDENT: 'Line up the keys of each step.',
};

export function readYaml(text: string): { document: Document; data: unknown } | { refusal: Problem } {
  const refuse = (code: string, start: number, message: string): { refusal: Problem } => ({
    refusal: problem('error', code, { start, end: start + 1 }, message),
  });
  if (text.length > LONGEST_FILE) return refuse('file-too-large', 0, 'A workflow file can hold 256 KB. Split it.');
  if (text.includes('\0')) return refuse('not-text', 0, 'The file is not UTF-8 text. Save it as UTF-8.');
  if (text.trimStart().startsWith('```')) return refuse('invalid-yaml', 0, 'Remove the ``` lines around the workflow.');

  const document = parseDocument(withPlainSpacing(text), { prettyErrors: false, logLevel: 'silent', merge: true });
  const [error] = document.errors;
  if (error?.code === 'MULTIPLE_DOCS')
    return refuse('invalid-yaml', error.pos[0], 'A file holds one workflow. Remove this --- line.');
  if (error) return refuse('invalid-yaml', error.pos[0], `${error.message}. ${ADVICE[error.code] ?? QUOTE_IT}`);

  let cut: number | undefined;
  visit(document, {
    Scalar(_place, node, ancestors) {
      const keys = ancestors.flatMap((each) => (isPair(each) && isScalar(each.key) ? [each.key.value] : []));
      // An item or a default is text, so 1.10 must not turn into 1.1.
      const isText = keys[1] === 'forEach' || (keys[0] === 'inputs' && keys[2] === 'default');
      if (isText && typeof node.value === 'number') node.value = node.source;
      if (keys.at(-1) === 'prompt' && losesWords(node)) cut ??= text.indexOf('#', node.range?.[1]);
    },
  });
  if (cut !== undefined)
    return refuse(
      'invalid-yaml',
      cut,
      'YAML drops the rest of this line as a comment. Put quotes around the prompt, or a space after the #.',
    );
  try {
    return { document, data: document.toJS() ?? {} };
  } catch (thrown) {
    return refuse('invalid-yaml', 0, messageOf(thrown));
  }
}

/** Evens out old Mac line ends and the no-break spaces of web pages. Every offset stays as it was. */
function withPlainSpacing(text: string): string {
  return text
    .replace(/\r(?!\n)/g, '\n')
    .replace(/^[ \u00a0-]*(\w+:\u00a0)?/gm, (lead) => lead.replaceAll('\u00a0', ' '));
}

/** As in `prompt: Fix issue #12`. */
function losesWords({ type, comment }: Scalar): boolean {
  return type === 'PLAIN' && /^[\p{L}\p{N}]/u.test(comment ?? '');
}
