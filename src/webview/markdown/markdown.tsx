import { type ComponentChildren, h, type JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import remend from 'remend';
import { Link } from '../base/controls.tsx';
import { tell } from '../base/host.ts';
import { Code } from './code.tsx';
import { type FileLocation, type MarkdownNode, parseMarkdown } from './parse.ts';

export function Markdown({ text, streaming }: { text: string; streaming?: boolean }): JSX.Element {
  return useMemo(() => {
    const whole = streaming ? remend(text, { linkMode: 'text-only', katex: false, htmlTags: false }) : text;
    return <div class="markdown">{parseMarkdown(whole).map(render)}</div>;
  }, [text, streaming]);
}

export function FileLink({ path, line, children }: FileLocation & { children: ComponentChildren }): JSX.Element {
  return (
    <Link title={line ? `${path}:${line}` : path} onClick={() => tell({ type: 'openFile', path, line })}>
      {children}
    </Link>
  );
}

function render(node: MarkdownNode): ComponentChildren {
  if (typeof node === 'string') return node;
  if (node.kind === 'code') return <Code text={node.text} language={node.language} />;
  const children = node.children.map(render);
  switch (node.kind) {
    case 'file':
      return (
        <FileLink path={node.path} line={node.line}>
          {children}
        </FileLink>
      );
    case 'web':
      return (
        <a href={node.href} title={node.href}>
          {children}
        </a>
      );
    case 'element':
      return h(
        node.tag,
        { start: node.start, class: node.align, tabIndex: node.tag === 'table' ? 0 : undefined },
        children,
      );
  }
}
