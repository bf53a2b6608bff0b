const FENCED_BLOCK = /^[ \t]*(`{3,})([\w+#-]*)[ \t]*\n([\s\S]*?)\n[ \t]*\1[ \t]*$/gm;
const CODE_OR_SYNTAX = /`[^`\n]+`|[\\`~[\]<&]/g;

/** A model's text as Markdown with its emphasis, lists and code, and with no labelled link, image or HTML. */
export function inertMarkdown(text: string): string {
  const parts = text.replace(/\r\n?/g, '\n').split(FENCED_BLOCK);
  const pieces: string[] = [];
  for (let index = 0; index < parts.length; index += 4) {
    const [prose = '', , language = '', code] = parts.slice(index, index + 4);
    pieces.push(prose.replace(CODE_OR_SYNTAX, inert), ...(code === undefined ? [] : [codeBlock(code, language)]));
  }
  return pieces.join('\n\n');
}

export function codeBlock(code: string, language: string): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${code}\n${fence}`;
}

/** A table's cell or a bare address can cut inline code in two, so even that holds nothing that starts an image. */
function inert(match: string): string {
  return match.length === 1 ? `\\${match}` : match.replaceAll('![', '!\u200b[');
}
