// Puts the runs' prompts to the user at the terminal, one at a time.
import type { Engine } from '../core/engine.ts';
import { formatCost } from '../protocol/format.ts';
import type { Answer, Prompt, Question } from '../protocol/prompts.ts';
import { askLine, confirm, tell } from './terminal.ts';

export function answerPrompts(engine: Engine): void {
  let shown: { readonly id: string; readonly withdraw: AbortController } | undefined;
  const next = async (): Promise<void> => {
    const [prompt] = engine.prompts();
    if (shown || !prompt) return;
    shown = { id: prompt.id, withdraw: new AbortController() };
    const { signal } = shown.withdraw;
    const answer = await put(prompt, signal);
    if (!signal.aborted) await engine.send({ type: 'answer', runId: prompt.runId, promptId: prompt.id, answer });
    // One answer may also allow other waiting calls, whose prompts are then not shown.
    await new Promise((resolve) => setTimeout(resolve, 20));
    shown = undefined;
    return next();
  };
  engine.subscribe((update) => {
    if (update.type !== 'prompts') return;
    if (!update.prompts.some((prompt) => prompt.id === shown?.id)) shown?.withdraw.abort();
    void next();
  });
}

const CHOICES = { y: 'once', yes: 'once', c: 'conversation', a: 'always' } as const;

async function put(prompt: Prompt, signal: AbortSignal): Promise<Answer> {
  const who = `\n${prompt.chain.join(' > ')}`;
  const { kind } = prompt;
  switch (kind) {
    case 'permission': {
      tell(`${who} wants to use ${prompt.tool}:\n${prompt.diff ?? prompt.subject}\n${prompt.reason}`);
      const more = prompt.rules.length > 0 ? `, ${prompt.rules.join(', ')} for this [c]onversation or [a]lways` : '';
      const line = await askLine(`Allow? [y]es${more}, [N]o, or a reason to refuse: `, signal);
      const choice = Object.entries(CHOICES).find(([key]) => key === line.toLowerCase())?.[1];
      return choice ? { kind, choice } : { kind, choice: 'refuse', reason: /^(no?)?$/i.test(line) ? undefined : line };
    }
    case 'grants': {
      tell(`${who} cannot ask once it runs. Its task:\n${prompt.task}\n${numbered(prompt.rules)}`);
      const rules = picked(prompt.rules, await askLine('Numbers to allow (none by default): ', signal));
      return { kind, rules, remember: rules.length > 0 && (await confirm('Remember for this agent?', signal)) };
    }
    case 'bypass':
      tell(`${who} (${prompt.file ?? 'no file'}) wants to run every tool without asking.`);
      return { kind, allow: await confirm('Allow that until the file changes?', signal) };
    case 'questions': {
      const answers: string[][] = [];
      for (const question of prompt.questions) answers.push(await answerOf(who, question, signal));
      return { kind, answers };
    }
    case 'plan': {
      tell(`${who} has a plan:\n${prompt.plan}`);
      const line = await askLine('Approve? [y]es, yes and accept [e]dits, [N]o, or what to change: ', signal);
      if (/^(y(es)?|e)$/i.test(line)) return { kind, mode: /^e/i.test(line) ? 'acceptEdits' : 'default' };
      return { kind, feedback: /^no?$/i.test(line) ? '' : line };
    }
    case 'fanOut': {
      const groups = prompt.groups.map(({ agent, model, count }) => `  ${count} × ${agent} on ${model}`);
      tell(`${who} is about to start:\n${groups.join('\n')}\nThat can cost up to ${formatCost(prompt.maxCostUsd)}.`);
      const line = await askLine('Go on? [y]es, [N]o, or a model for all of them: ', signal);
      return { kind, proceed: !/^(no?)?$/i.test(line), model: /^(y(es)?|no?)?$/i.test(line) ? undefined : line };
    }
  }
}

async function answerOf(
  who: string,
  { question, options, multiSelect }: Question,
  signal: AbortSignal,
): Promise<string[]> {
  tell(`${who} asks: ${question}\n${numbered(options.map(({ label, description }) => `${label}: ${description}`))}`);
  const line = await askLine(`${multiSelect ? 'Numbers' : 'A number'}, or your own words: `, signal);
  const labels = /^[\d\s,]+$/.test(line)
    ? picked(
        options.map(({ label }) => label),
        line,
      )
    : [];
  return labels.length > 0 ? labels : [line];
}

function numbered(items: readonly string[]): string {
  return items.map((item, index) => `  ${index + 1}. ${item}`).join('\n');
}

function picked(items: readonly string[], line: string): string[] {
  const numbers = line.split(/[\s,]+/);
  return items.filter((_, index) => numbers.includes(String(index + 1)));
}
