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

function storyOf(json: JsonFile, story: JsonNode): ParsedTask {
  const { whole: title, tags } = headlineOf(textAt(story, 'title'));
  const acceptance = listAt(story, 'acceptanceCriteria');
  const parts = [
    textAt(story, 'title'),
    textAt(story, 'description'),
    acceptance.map((line) => `- ${line}`).join('\n'),
    textAt(story, 'notes'),
  ];
  const text = parts.filter((part) => part !== '').join('\n\n');
  const passes = textAt(story, 'passes').toLowerCase();
  const labels = listAt(story, 'labels');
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
    needs: listAt(story, 'dependsOn'),
    marks: story.type === 'object' ? [setting(story, 'passes', 'true')] : [],
    ...(!['true', 'false', ''].includes(passes) && {
      problem: 'Its "passes" is neither true nor false. Set it to one.',
    }),
    ...(title === '' && { problem: 'It has no title. Give it one.' }),
  });
}
