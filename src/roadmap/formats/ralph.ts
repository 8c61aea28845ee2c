import { InputError } from '../../model/errors.ts';
import { chain } from '../graph/sequence.ts';
import { checkTaskCount } from '../limits.ts';
import { headlineOf, priorityOf } from '../markdown/headline.ts';
import { slugOf } from '../names.ts';
import { orDraftFrom } from '../offer-draft.ts';
import { DEFAULT_PRIORITY, parsedTask, type ParsedTask, type Sheet } from '../parsed-task.ts';
import { listAt, member, sentencesOf, setting, textAt, type JsonFile, type JsonNode } from './json.ts';

/** Ralph's prd.json. Ascending priority is a sequence, unless the stories state their dependencies. */
export function readRalph(json: JsonFile): Sheet {
  const { file, root } = json;
  const list = member(root, 'userStories');
  if (list?.type !== 'array')
    throw new InputError(`${file}:1: it has no "userStories" list. Add one, change format, ${orDraftFrom(file)}`);
  const stories = list.children ?? [];
  checkTaskCount(stories.length, file);
  const parsedTasks = stories.map((story) => storyOf(json, story));
  if (!stories.some((story) => member(story, 'dependsOn')))
    chain(parsedTasks.toSorted((a, b) => a.priority - b.priority).map((parsed) => [parsed]));
  const about = ['project', 'name', 'description'].map((key) => textAt(root, key));
  return { file, parsedTasks, groundRules: about.filter((line) => line !== '').join('\n\n'), problems: [] };
}

/** The entries of a `feature_list.json`, which is a bare list or has one under `features`. */
export function featuresIn({ root }: JsonFile): JsonNode[] | undefined {
  const list = root.type === 'array' ? root : member(root, 'features');
  return list?.type === 'array' ? list.children : undefined;
}

/** Features are stories under other keys. They run in the order of the file, unless they state their dependencies. */
export function readFeatures(json: JsonFile): Sheet {
  const { file } = json;
  const features = featuresIn(json);
  if (!features)
    throw new InputError(`${file}:1: it is no list of features. Make it one, change format, ${orDraftFrom(file)}`);
  checkTaskCount(features.length, file);
  const parsedTasks = features.map((feature) => {
    const has = (key: string): boolean => textAt(feature, key) !== '';
    const keys = {
      title: ['title', 'name'].find(has) ?? 'description',
      acceptance: ['acceptance_criteria', 'verification'].find(has) ?? 'steps',
      needs: ['depends_on', 'dependsOn'].find(has) ?? 'dependencies',
    };
    return storyOf(json, feature, keys);
  });
  if (parsedTasks.every(({ needs }) => needs.length === 0)) chain(parsedTasks.map((parsed) => [parsed]));
  return { file, parsedTasks, groundRules: textAt(json.root, 'description'), problems: [] };
}

const STORY_KEYS = { title: 'title', acceptance: 'acceptanceCriteria', needs: 'dependsOn' };

function storyOf(json: JsonFile, story: JsonNode, keys = STORY_KEYS): ParsedTask {
  const { whole: title, tags } = headlineOf(textAt(story, keys.title));
  const acceptance = listAt(story, keys.acceptance);
  const parts = [
    ...[...new Set([keys.title, 'description'])].map((key) => textAt(story, key)),
    acceptance.map((line) => `- ${line}`).join('\n'),
    textAt(story, 'notes'),
  ];
  const text = parts.filter((part) => part !== '').join('\n\n');
  const passes = textAt(story, 'passes').toLowerCase();
  const labels = listAt(story, 'labels').map((label) => label.toLowerCase());
  return parsedTask({
    id: textAt(story, 'id') || slugOf(title),
    title,
    file: json.file,
    line: json.lineAt(story.offset),
    status: passes === 'true' ? 'done' : 'open',
    text,
    wording: sentencesOf(text),
    priority: priorityOf(textAt(story, 'priority')) ?? DEFAULT_PRIORITY,
    acceptance,
    hardware: tags.has('hardware') || labels.includes('hardware'),
    docs: tags.has('docs'),
    needs: listAt(story, keys.needs),
    marks: story.type === 'object' ? [setting(story, 'passes', 'true')] : [],
    ...(!['true', 'false', ''].includes(passes) && {
      problem: 'Its "passes" is neither true nor false. Set it to one.',
    }),
    ...(title === '' && { problem: 'It has no title. Give it one.' }),
  });
}
