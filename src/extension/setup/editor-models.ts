// The language models in VS Code, such as GitHub Copilot's, as a provider.
import * as vscode from 'vscode';
import type { ModelRequest, Provider, Reply, ReplyListener } from '../../core/model/index.ts';
import { idFor, lineOf, ModelError, rememberModels, userModels } from '../../core/model/index.ts';
import { messageOf } from '../../core/system/errors.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import { NO_SPEND } from '../../protocol/usage.ts';
import { type Block, hasSubstance, type Message, resultsApart, type ToolCall, toBlocks } from '../../protocol/wire.ts';
import { GuidedError, setUpModelStep } from './next-step.ts';

/** VS Code does not tell. It only sizes what a request reserves of the budget. */
const MAX_OUTPUT = 16_000;

function idOf(model: vscode.LanguageModelChat): string {
  return `${model.vendor}/${model.id}`;
}

async function editorModels(): Promise<vscode.LanguageModelChat[]> {
  const models = await vscode.lm.selectChatModels();
  if (models.length > 0) return models;
  const message = vscode.l10n.t(
    'VS Code has no language models. Sign in to GitHub Copilot or another provider, or use an API key.',
  );
  throw new GuidedError(message, setUpModelStep());
}

export async function editorProvider(
  aliases: Readonly<Record<string, string>>,
  workspace: Workspace,
): Promise<Provider> {
  const models = await editorModels();
  const find = (name: string): vscode.LanguageModelChat => {
    const named = (wanted: string | undefined): vscode.LanguageModelChat | undefined =>
      models.find((model) => [idOf(model), model.id, model.family].includes(wanted ?? ''));
    const id = idFor(name, aliases);
    // An agent file names Claude's models, so `claude-opus-5-6` runs as whatever stands for `opus`.
    const line = lineOf(id);
    const ofLine = line && (aliases[line] ? named(aliases[line]) : models.find(({ family }) => family.includes(line)));
    const model = (Object.hasOwn(aliases, name) ? undefined : named(name)) ?? named(id) ?? ofLine;
    if (model) return model;
    throw new GuidedError(
      vscode.l10n.t('VS Code has no model for "{0}". Choose one of its models.', name),
      setUpModelStep(),
    );
  };
  return {
    record: { id: 'vscode', aliases },
    model(name) {
      const model = find(name);
      const plain = { maxOutput: MAX_OUTPUT, thinking: false, efforts: [], caching: false };
      return { id: idOf(model), contextWindow: model.maxInputTokens, ...plain, ...userModels(workspace)[idOf(model)] };
    },
    async list() {
      const listings = models.map((model) => ({ id: idOf(model), contextWindow: model.maxInputTokens }));
      rememberModels(workspace, 'vscode', listings);
      return listings;
    },
    send: (request, listener) =>
      new Promise<Reply>((resolve, reject) => {
        const cancellation = new vscode.CancellationTokenSource();
        // Stop must not wait for a provider that ignores it.
        const abort = (): void => {
          cancellation.cancel();
          reject(new ModelError('aborted', 'stopped'));
        };
        if (listener.signal.aborted) return abort();
        listener.signal.addEventListener('abort', abort);
        exchange(find(request.model), request, listener, cancellation.token)
          .then(resolve, (error: unknown) => reject(modelErrorOf(error)))
          .finally(() => listener.signal.removeEventListener('abort', abort));
      }),
  };
}

async function exchange(
  model: vscode.LanguageModelChat,
  request: ModelRequest,
  listener: ReplyListener,
  token: vscode.CancellationToken,
): Promise<Reply> {
  const tools = request.tools.map((tool): vscode.LanguageModelChatTool => {
    if ('input_schema' in tool)
      return { name: tool.name, description: tool.description ?? '', inputSchema: tool.input_schema };
    throw new ModelError('rejected', vscode.l10n.t("VS Code's models cannot search the web. Use an API key for that."));
  });
  const inputTokens = await model.countTokens(countable([request.system, tools, request.messages]), token);
  // There is no role for a system prompt.
  const system: Message = { role: 'user', content: toBlocks(request.system.join('\n\n')) };
  const messages = [system, ...request.messages].flatMap(messagesFor);
  const justification = vscode.l10n.t('Deputy runs your agents on this model.');
  const response = await model.sendRequest(messages, { justification, tools }, token);
  listener.onStart(0);

  let text = '';
  const calls: ToolCall[] = [];
  for await (const part of response.stream) {
    if (token.isCancellationRequested) break;
    if (part instanceof vscode.LanguageModelTextPart) {
      text += part.value;
      listener.onDelta('text', part.value);
    } else if (part instanceof vscode.LanguageModelToolCallPart) {
      calls.push({ type: 'tool_use', id: part.callId, name: part.name, input: part.input });
    }
  }
  const content = [{ type: 'text', text } as const, ...calls].filter(hasSubstance);
  const usage = { ...NO_SPEND.usage, inputTokens, outputTokens: await model.countTokens(countable(content), token) };
  return { content, stopReason: calls.length > 0 ? 'tool_use' : 'end_turn', usage };
}

/** An image's bytes would count as a great many words. */
function countable(value: unknown): string {
  return JSON.stringify(value, (_key, each) => (each?.type === 'base64' ? undefined : each));
}

/** Some providers throw on a message that holds a tool's result and anything else. */
function messagesFor(message: Message): vscode.LanguageModelChatMessage[] {
  const { User, Assistant } = vscode.LanguageModelChatMessageRole;
  return resultsApart(message)
    .map(({ content }) => content.flatMap(partsFor))
    .filter((parts) => parts.length > 0)
    .map((parts) => new vscode.LanguageModelChatMessage(message.role === 'user' ? User : Assistant, parts));
}

function partsFor(block: Block): vscode.LanguageModelInputPart[] {
  switch (block.type) {
    case 'text':
      return [new vscode.LanguageModelTextPart(block.text)];
    case 'tool_use':
      return [new vscode.LanguageModelToolCallPart(block.id, block.name, block.input as object)];
    case 'tool_result': {
      const content =
        typeof block.content === 'string' ? [{ type: 'text', text: block.content }] : (block.content ?? []);
      const failure = block.is_error ? [new vscode.LanguageModelTextPart('Error: ')] : [];
      return [
        new vscode.LanguageModelToolResultPart(block.tool_use_id, [
          ...failure,
          ...(content as Block[]).flatMap(partsFor),
        ]),
      ];
    }
    case 'image':
    case 'document':
      return block.source.type === 'base64'
        ? [new vscode.LanguageModelDataPart(Buffer.from(block.source.data, 'base64'), block.source.media_type)]
        : [new vscode.LanguageModelTextPart(JSON.stringify(block.source))];
    default:
      return [];
  }
}

/** Other errors have no kinds, and each try may use up quota, so the run pauses until the user resumes it. */
function modelErrorOf(error: unknown): ModelError {
  if (error instanceof ModelError) return error;
  const said = messageOf(error);
  const code = error instanceof vscode.LanguageModelError ? error.code : '';
  if (code === 'NoPermissions' || code === 'NotFound') {
    return new ModelError(
      'setup',
      vscode.l10n.t(
        'VS Code does not let Deputy use this model ({0}). Allow it, or choose another with "Deputy: Set Up Model".',
        said,
      ),
    );
  }
  if (/token limit|prompt is too long|context (length|window)/i.test(said)) return new ModelError('too-long', said);
  return new ModelError('blocked', vscode.l10n.t("VS Code's model failed ({0}). Resume to try again.", said));
}
