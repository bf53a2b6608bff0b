// The injection, on top of the Markdown and YAML grammars of the VS Code under test.
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@playwright/test';
import oniguruma from 'vscode-oniguruma';
import textmate from 'vscode-textmate';
import { codeServer } from '../../scripts/code-server.ts';
import { REPOSITORY } from '../support/project.ts';

const AGENT = `---
name: Read
description: Use Bash to Read plan files. model: opus
tools: Read, Bash(git diff:*), Reader, mcp__github__*, Agent(a, b)
disallowedTools: ["Write", Edit]
allowedTools:
  - Grep
  - Glob the rest
model: haiku
permissionMode: "plan" # Bash
color: redder
hooks:
  PreToolUse:
    - matcher: Edit|Write
      hooks:
        - command: $CLAUDE_PROJECT_DIR/check.sh
---
tools: Read
`;

async function tokenize(text: string, injected: boolean): Promise<{ text: string; scopes: string[] }[]> {
  await oniguruma.loadWASM(readFileSync(join(REPOSITORY, 'node_modules/vscode-oniguruma/release/onig.wasm')));
  const extensions = join((await codeServer())[1], '../../../lib/vscode/extensions');
  const grammars = [
    ...globSync(`${extensions}/{prompt-basics,markdown-basics,yaml}/syntaxes/*.json`),
    join(REPOSITORY, 'syntaxes/agent.tmLanguage.json'),
  ].map((file) => textmate.parseRawGrammar(readFileSync(file, 'utf8'), file));
  const grammar = await new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async (scope) => grammars.find(({ scopeName }) => scopeName === scope),
    getInjections: () => (injected ? ['deputy.agent.frontmatter'] : []),
  }).loadGrammar('text.html.markdown.prompt');
  let state = textmate.INITIAL;
  return text.split('\n').flatMap((line) => {
    const { tokens, ruleStack } = grammar!.tokenizeLine(line, state);
    state = ruleStack;
    return tokens.map(({ startIndex, endIndex, scopes }) => ({ text: line.slice(startIndex, endIndex), scopes }));
  });
}

const isOurs = (scope: string) => scope.endsWith('.deputy');

test('colours tools, values, events and variables, and no prose', async () => {
  const tokens = await tokenize(AGENT.replace('. model: opus', ''), true);
  const words = (kind: string) =>
    tokens.filter(({ scopes }) => scopes.includes(`${kind}.deputy`)).map(({ text }) => text);

  expect(words('support.class.tool').join(' ')).toBe('Read Bash mcp__github__* Agent Write Edit Grep Edit Write');
  expect(words('variable.parameter.rule')).toEqual(['git diff:*']);
  expect(words('variable.other.enummember')).toEqual(['haiku', 'plan']);
  expect(words('entity.name.function.hook')).toEqual(['PreToolUse']);
  expect(words('variable.other.environment')).toEqual(['$CLAUDE_PROJECT_DIR']);
});

test("leaves YAML's own scopes as they were, also in invalid YAML", async () => {
  const byCharacter = async (injected: boolean) =>
    (await tokenize(AGENT, injected)).flatMap(({ text, scopes }) =>
      Array.from(text, (character) => `${character} ${scopes.filter((scope) => !isOurs(scope)).join(' ')}`),
    );
  expect(await byCharacter(true)).toEqual(await byCharacter(false));
});
