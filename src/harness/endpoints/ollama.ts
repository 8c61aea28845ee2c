import * as z from 'zod';
import type { EndpointHarness } from '../../config/agents/harnesses.ts';
import { SECOND } from '../../model/time.ts';

const ENOUGH = 32_000;
const REMEDY =
  'It drops the start of a longer conversation, which is the task, and says nothing. Start Ollama with OLLAMA_CONTEXT_LENGTH=64000';

const loadedSchema = z.object({
  models: z.array(z.object({ name: z.string(), context_length: z.number().optional() })),
});

/** A warning, if the endpoint is Ollama's and is not known to give the model enough context. */
export async function smallContext({ endpoint_url, model }: EndpointHarness): Promise<string | undefined> {
  const loaded = await fetch(new URL('../api/ps', endpoint_url.replace(/\/?$/, '/')), {
    signal: AbortSignal.timeout(5 * SECOND),
    redirect: 'error',
  })
    .then(async (response) => loadedSchema.parse(await response.json()).models)
    .catch(() => undefined);
  if (!loaded) return undefined;
  const tokens = loaded.find(({ name }) => name === model || name === `${model}:latest`)?.context_length;
  if (tokens === undefined)
    return `Ollama gives a model 4,096 tokens of context by default, on most machines. ${REMEDY}`;
  return tokens < ENOUGH
    ? `Ollama gives it only ${tokens.toLocaleString('en')} tokens of context. ${REMEDY}`
    : undefined;
}
