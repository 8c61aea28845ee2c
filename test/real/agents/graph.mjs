// The graph of the recipe in docs/harnesses.md: one model node, whose tool calls are left for the client to run.
import { ChatOpenAI } from '@langchain/openai';
import { Annotation, MessagesAnnotation, StateGraph } from '@langchain/langgraph';

const State = Annotation.Root({ ...MessagesAnnotation.spec, tools: Annotation() });
const model = new ChatOpenAI({ model: 'a' });

export const graph = new StateGraph(State)
  .addNode('agent', async ({ messages, tools }) => ({ messages: [await model.bindTools(tools).invoke(messages)] }))
  .addEdge('__start__', 'agent')
  .compile();
