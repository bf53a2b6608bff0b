/** The line end that most of a text's lines have. */
export function lineEndOf(text: string): string {
  return text.split('\r\n').length * 2 > text.split('\n').length + 1 ? '\r\n' : '\n';
}
