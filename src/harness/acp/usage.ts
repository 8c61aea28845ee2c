import type { PromptResponse, SessionUpdate } from '@agentclientprotocol/sdk';
import * as z from 'zod';
import { countTokens, countUsd, type Meter } from '../session.ts';

// The stable protocol counts no tokens: its `usage_update` is the context's fill. Each program has a way of its own.

const tokens = z.object({ inputTokens: z.number(), outputTokens: z.number() });
const withTokens = z.object({ usage: tokens });
const byModel = z.object({
  quota: z.object({
    model_usage: z
      .array(
        z.object({ model: z.string(), token_count: z.object({ input_tokens: z.number(), output_tokens: z.number() }) }),
      )
      .min(1),
  }),
});

export interface UsageReader {
  update: (update: SessionUpdate) => void;
  result: (result: PromptResponse) => void;
}

export function usageReader(meter: Meter): UsageReader {
  const counted = { input: 0, output: 0, usd: 0 };
  function add(input: number, output: number): void {
    countTokens(meter, input, output);
    counted.input += input;
    counted.output += output;
  }
  return {
    update(update) {
      const call = withTokens.safeParse(update['_meta']).data?.usage;
      if (call) add(call.inputTokens, call.outputTokens);
      if (update.sessionUpdate !== 'usage_update' || update.cost?.currency !== 'USD') return;
      countUsd(meter, update.cost.amount - counted.usd);
      counted.usd = update.cost.amount;
    },
    result(result) {
      const turn = byModel.safeParse(result['_meta']).data?.quota.model_usage;
      const total = withTokens.safeParse(result).data?.usage;
      if (turn) {
        for (const { token_count } of turn) add(token_count.input_tokens, token_count.output_tokens);
        // A small model may have routed or summarised for the one that did the work.
        meter.model = turn.toSorted((a, b) => b.token_count.output_tokens - a.token_count.output_tokens)[0]?.model;
      } else if (total) {
        add(Math.max(0, total.inputTokens - counted.input), Math.max(0, total.outputTokens - counted.output));
      }
    },
  };
}
