export interface ParsedRule {
  readonly tool: string;
  /** What stands in the parentheses. Absent means every call of the tool. */
  readonly spec?: string;
}

export interface Rule extends ParsedRule {
  readonly text: string;
  /** Where it comes from, as a verdict names it: a file or an option. */
  readonly origin: string;
  /** The folder that a `/path` in it starts from. */
  readonly base: string;
  /** Whether the agent's own file holds it. */
  readonly ofAgent?: boolean;
}

/** Splits a list on commas and white space, but not inside parentheses. */
export function splitRules(text: string): string[] {
  const rules: string[] = [];
  let depth = 0;
  let start = 0;
  // The space in `Bash (rm:*)` does not separate, since `Bash` alone would mean the whole shell.
  for (const { 0: mark, index } of text.matchAll(/[(),]|\s+\(?/g)) {
    if (mark.endsWith('(')) depth += 1;
    else if (mark === ')') depth = Math.max(0, depth - 1);
    else if (depth === 0) {
      rules.push(text.slice(start, index));
      start = index + mark.length;
    }
  }
  return [...rules, text.slice(start)].map((rule) => rule.trim()).filter(Boolean);
}

/** Gives undefined for what is neither `Tool` nor `Tool(spec)`. */
export function parseRule(text: string): ParsedRule | undefined {
  const [, name, inner] = /^([^\s(),]+)\s*(?:\((.*)\))?$/s.exec(text.trim()) ?? [];
  const spec = inner?.trim();
  if (name === undefined || spec === '') return undefined;
  const tool = name === 'Task' ? 'Agent' : name;
  // `Edit(*)` is a path pattern, which unlike a bare `Edit` covers the other tools that write.
  const isBare = spec === undefined || (spec === '*' && !/^(Read|Edit)$/i.test(tool));
  return isBare ? { tool } : { tool, spec };
}

/** The rules among some texts. What is not a rule is left out. */
export function rulesFrom(texts: readonly string[], origin: string, base: string): Rule[] {
  return texts.flatMap((text) => {
    const rule = parseRule(text);
    return rule ? [{ ...rule, text, origin, base }] : [];
  });
}

/** A rule as a verdict names it. */
export function cite(rule: Rule): string {
  return `${rule.text} in ${rule.origin}`;
}

/** Whether a rule's tool name, such as `Read`, `mcp__github` or `mcp__*`, stands for this tool. */
export function namesTool(rule: ParsedRule, tool: string): boolean {
  if (rule.tool === tool) return true;
  const [pattern, name] = [rule.tool.toLowerCase(), tool.toLowerCase()];
  if (pattern.includes('*')) return matchesWildcards(pattern, name);
  return pattern === name || (pattern.startsWith('mcp__') && isServerOf(pattern, name));
}

function isServerOf(server: string, tool: string): boolean {
  return server.split('__').length === 2 && tool.startsWith(`${server}__`);
}

/** Matches a whole text against a pattern in which `*` is any text, without a regular expression's backtracking. */
export function matchesWildcards(pattern: string, text: string): boolean {
  const [first = '', ...middle] = pattern.split('*');
  const last = middle.pop();
  if (last === undefined) return pattern === text;
  let end = first.length;
  for (const piece of middle) {
    const found = text.indexOf(piece, end);
    if (found < 0) return false;
    end = found + piece.length;
  }
  return text.startsWith(first) && text.endsWith(last) && end <= text.length - last.length;
}
