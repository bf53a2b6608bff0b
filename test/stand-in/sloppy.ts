// Makes a script answer as small models and gateways do. Some ways were seen on llama.cpp, Ollama or LiteLLM, and the
// others are their relatives.
import type { Call, Reply, Script } from './script.ts';

const eachCall = (reply: Reply, change: (call: Call) => Partial<Call>): Reply => ({
  ...reply,
  calls: reply.calls?.map((call) => ({ ...call, ...change(call) })),
});
const asJson = ({ name, input }: Call): string => JSON.stringify({ name, arguments: input });
const asText = (reply: Reply, write: (call: Call) => string): Reply =>
  reply.calls ? { text: reply.calls.map(write).join('\n') } : reply;
const quoted = (input: unknown): object =>
  Object.fromEntries(
    Object.entries(input as object).map(([key, value]) => [
      key,
      typeof value === 'string' ? value : JSON.stringify(value),
    ]),
  );

/** These keep one plain meaning, so the run must go as if the reply were clean. */
export const HARMLESS = {
  'end_turn with calls': (reply) => ({ ...reply, stopReason: 'end_turn' }),
  "OpenAI's stop reasons": (reply) => ({ ...reply, stopReason: reply.calls ? 'tool_calls' : 'stop' }),
  'tool_use with no call': (reply) => ({ ...reply, stopReason: 'tool_use' }),
  'one id for every call': (reply) => eachCall(reply, () => ({ id: 'call_0' })),
  'no ids': (reply) => eachCall(reply, () => ({ id: '' })),
  'names in lower case': (reply) => eachCall(reply, ({ name }) => ({ name: name.toLowerCase() })),
  'every value as text': (reply) => eachCall(reply, ({ input }) => ({ input: quoted(input) })),
  'null for what is absent': (reply) =>
    eachCall(reply, ({ input }) => ({ input: { limit: null, path: null, ...(input as object) } })),
  'arguments encoded twice': (reply) => eachCall(reply, ({ input }) => ({ input: JSON.stringify(input) })),
  'a trailing comma': (reply) => eachCall(reply, ({ input }) => ({ json: JSON.stringify(input).replace(/\}$/, ',}') })),
  'calls in tags': (reply) => asText(reply, (call) => `<tool_call>\n${asJson(call)}\n</tool_call>`),
  'calls as a list in tags': (reply) => asText(reply, (call) => `<tool_call>[${asJson(call)}]</tool_call>`),
  'calls as bare JSON': (reply) =>
    reply.calls ? { text: `\`\`\`json\n[${reply.calls.map(asJson).join()}]\n\`\`\`` } : reply,
  'reasoning in the text': (reply) => ({ ...reply, text: `<think>Let me see.</think>\n${reply.text ?? ''}` }),
  'no usage': (reply) => ({ ...reply, uncounted: true }),
} satisfies Record<string, (reply: Reply) => Reply>;

/** These lose the reply, so the model has to give it again. */
export const HARMFUL = {
  'an empty reply': () => ({}),
  'only reasoning': () => ({ text: '<think>Hm.</think>' }),
  'broken arguments': (reply) => eachCall(reply, () => ({ json: '{"content":"say "hi" now"}' })),
  'a broken call in tags': () => ({ text: '<tool_call>{"name": "Read", "arguments": {</tool_call>' }),
  'a tool that does not exist': () => ({ calls: [{ name: 'read file!', input: {} }] }),
  'a call that fails': () => ({ calls: [{ name: 'Read', input: { file_path: 'absent.txt' } }] }),
  'a stream that is cut': (reply) => ({ ...reply, fault: { kind: 'cut' } }),
  'a reply without end': () => ({ text: 'and so on', stopReason: 'max_tokens' }),
} satisfies Record<string, (reply: Reply) => Reply>;

export type Habit = keyof typeof HARMLESS | keyof typeof HARMFUL;

/** Answers the first request with the first habit, and so on. Once they are used up, the answers are clean. */
export function sloppy(script: Script, habits: readonly Habit[]): Script {
  const left = [...habits];
  return async (request) => {
    const answer = await script(request);
    const reply = typeof answer === 'string' ? { text: answer } : answer;
    const habit = left.shift();
    return habit ? { ...HARMLESS, ...HARMFUL }[habit](reply) : reply;
  };
}
