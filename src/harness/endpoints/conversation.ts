import type { LanguageModelV3Message } from '@ai-sdk/provider';
import type { ChatReply } from './chat.ts';

/** A reply that called tools, and what each gave. */
export interface Step extends ChatReply {
  results: string[];
}

const SYSTEM =
  'You work unattended in a git repository, through the tools that you are given. ' +
  'A reply without a tool call is your final answer.';
const TRIMMED =
  'You have been at this for a while, and your earlier steps no longer fit here. What you changed is in the files. Read what you need again, in small parts.';

/** Shorter than this, a result tells the model nothing. */
const SHORTEST_RESULT = 1000;

export function messagesOf(prompt: string, steps: Step[], trimmed: boolean): LanguageModelV3Message[] {
  const thinks = steps.some(({ reasoning }) => reasoning !== undefined);
  return [
    { role: 'system', content: SYSTEM },
    { role: 'user', content: [{ type: 'text', text: trimmed ? `${prompt}\n\n${TRIMMED}` : prompt }] },
    ...steps.flatMap(({ text, reasoning = '', calls, results }): LanguageModelV3Message[] => [
      {
        role: 'assistant',
        // DeepSeek's thinking mode refuses a step without it, even where it is empty. The library would leave that out.
        ...(thinks && { providerOptions: { openaiCompatible: { reasoning_content: reasoning } } }),
        content: [
          { type: 'text', text },
          ...calls.map(({ type, toolCallId, toolName, input, providerMetadata }) => ({
            type,
            toolCallId,
            toolName,
            input: parsed(input),
            providerOptions: providerMetadata,
          })),
        ],
      },
      {
        role: 'tool',
        content: calls.map(({ toolCallId, toolName }, at) => ({
          type: 'tool-result',
          toolCallId,
          toolName,
          output: { type: 'text', value: results[at] ?? '' },
        })),
      },
    ]),
  ];
}

/** The later half of the steps, or half of the last one's results. Undefined once only the prompt is left. */
export function shortened(steps: Step[]): Step[] | undefined {
  const [only, second] = steps;
  if (!only) return undefined;
  if (second) return steps.slice(-Math.floor(steps.length / 2));
  const isLong = ({ length }: string): boolean => length > 2 * SHORTEST_RESULT;
  const halved = (result: string): string => `${result.slice(0, result.length / 2)}\n[cut, to fit the context]`;
  return only.results.some(isLong)
    ? [{ ...only, results: only.results.map((it) => (isLong(it) ? halved(it) : it)) }]
    : [];
}

/** Some servers refuse a conversation that has broken arguments in it. The tool's result has said what was wrong. */
function parsed(input: string): unknown {
  try {
    return JSON.parse(input);
  } catch {
    return {};
  }
}
