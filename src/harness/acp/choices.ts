import type { ClientContext, NewSessionResponse } from '@agentclientprotocol/sdk';
import type { AcpHarness } from '../../config/agents/harnesses.ts';
import { inferLineage, sameModel } from '../../config/agents/lineage.ts';
import { messageOf } from '../../model/errors.ts';
import { someOf } from '../../model/text/text.ts';
import type { Session } from '../session.ts';

interface Option {
  id: string;
  name: string;
}

/** One setting of a session, in whichever of the protocol's forms the program offers it. */
interface Choice {
  options: Option[];
  current: string;
  choose: (id: string) => Promise<unknown>;
}

/** The form that came before config options. Gemini CLI still has it. */
interface ListedModels {
  models?: { currentModelId: string; availableModels: Array<{ modelId: string; name: string }> };
}

/** Best first: in its plan mode, Cursor waits for a plan to be accepted. Copilot's ids are URLs that end in the name. */
const READING_MODES = [/(^|#)read-?only$/i, /(^|#)ask$/i, /(^|#)plan$/i];
/** The mode that asks the client, where `auto` has a second model judge each command. */
const ASKING_MODES = [/^default$/, /(^|#)(agent|build|code)$/];

export async function chooseMode(agent: ClientContext, opened: NewSessionResponse, session: Session): Promise<void> {
  const { sessionId, modes } = opened;
  const choice: Choice | undefined = modes
    ? {
        options: modes.availableModes,
        current: modes.currentModeId,
        choose: (modeId) => agent.request('session/set_mode', { sessionId, modeId }),
      }
    : configOption(agent, opened, 'mode');
  const [mode] = (session.readOnly ? READING_MODES : ASKING_MODES).flatMap(
    (pattern) => choice?.options.filter(({ id }) => pattern.test(id)) ?? [],
  );
  // A mode only adds to the answers that its requests get, so the run can do without.
  if (mode && mode.id !== choice?.current)
    await choice
      ?.choose(mode.id)
      .catch((error: unknown) => session.say(`It would not take the mode ${mode.id}: ${messageOf(error)}`));
  if (!mode && session.readOnly) session.say('It has no reading mode, so it may write in its throwaway clone.');
}

/** Returns why the harness's model cannot be had. Going on with another would make its lineage a lie. */
export async function chooseModel(
  agent: ClientContext,
  opened: NewSessionResponse,
  { harness: { model, env = [] }, meter, say }: Session<AcpHarness>,
  command: string[],
): Promise<string | undefined> {
  const choice = configOption(agent, opened, 'model') ?? listedModels(agent, opened);
  const { options = [], current = '' } = choice ?? {};
  let chosen = options.find(({ id }) => id === current);
  if (model !== undefined) {
    const exact = options.find(({ id, name }) => id === model || name.toLowerCase() === model.toLowerCase());
    const told = [...command, ...env].some((word) => word === model || word.endsWith(`=${model}`));
    const alike = [chosen ?? [], options].flat().find((option) => sameModel(nameOf(option), model));
    const wanted = exact ?? alike;
    if (!wanted && !told && options.length > 0)
      return `it has no model "${model}". Set model to one of ${someOf(options.map(nameOf), 12)}`;
    if (!wanted && !told && /^[a-z]+$/i.test(model) && inferLineage(model) !== undefined)
      return `it lists no models to look for "${model}" in. Set model to a full name`;
    if (!wanted && !told) say(`It lists no models, so its own settings must make it use ${model}.`);
    if (wanted && wanted.id !== current) await choice?.choose(wanted.id);
    chosen = wanted ?? chosen;
  }
  if (chosen && inferLineage(nameOf(chosen)) !== undefined) meter.model = nameOf(chosen);
  return undefined;
}

/** Qwen Code's ids also hold the provider and the way of logging in. */
function nameOf({ id, name }: Option): string {
  return /^[\w./:@-]+(\[.*\])?$/.test(id) ? id : name;
}

function configOption(agent: ClientContext, opened: NewSessionResponse, category: string): Choice | undefined {
  const { sessionId, configOptions } = opened;
  const option = configOptions?.find((one) => one.category === category);
  if (option?.type !== 'select') return undefined;
  return {
    options: option.options
      .flatMap((entry) => ('group' in entry ? entry.options : [entry]))
      .map(({ value, name }) => ({ id: value, name })),
    current: option.currentValue,
    choose: (value) => agent.request('session/set_config_option', { sessionId, configId: option.id, value }),
  };
}

function listedModels(agent: ClientContext, opened: NewSessionResponse & ListedModels): Choice | undefined {
  const { sessionId, models } = opened;
  if (!models) return undefined;
  return {
    options: models.availableModels.map(({ modelId, name }) => ({ id: modelId, name })),
    current: models.currentModelId,
    choose: (modelId) => agent.request('session/set_model', { sessionId, modelId }),
  };
}
