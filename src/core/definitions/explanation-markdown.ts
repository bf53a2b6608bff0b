import type { Explanation, Fact } from './explain.ts';

const REMARKS = ['In Claude Code', 'Problems'];

export function explanationMarkdown({ name, description, sections }: Explanation): string {
  const inline = (text: string): string => text.replace(/[\\`*_[\]<>#|&~]/g, '\\$&').replace(/\s+/g, ' ');
  const said = ({ text }: Fact): string => inline(text.replaceAll('`', ''));
  const rows = sections
    .filter(({ title }) => !REMARKS.includes(title))
    .flatMap(({ title, facts }) =>
      facts.map(
        (fact, index) => `| ${index === 0 ? `**${title}**` : ''} | ${said(fact)} | ${inline(fact.from ?? '')} |`,
      ),
    );
  const lists = sections
    .filter(({ title }) => REMARKS.includes(title))
    .flatMap(({ title, facts }) => [
      `## ${title}`,
      facts.map((fact) => `- ${said(fact)}${fact.from ? ` (${inline(fact.from)})` : ''}`).join('\n'),
    ]);
  const table = ['| Setting | Value | From |', '|---|---|---|', ...rows].join('\n');
  return `${[`# ${inline(name)}`, inline(description), table, ...lists].join('\n\n')}\n`;
}
