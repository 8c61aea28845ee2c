// What test/sim/gates.mjs takes out of the engine, besides each entry of the table of gates.
// A guard is named by the function that holds it. Its stand-in is made from the real function, and mostly hides one fact
// from it, so that the function's text is free to change.

const gone = () => () => undefined;

/** Calls the real function with its first argument, the situation, altered. */
const misled =
  (alter) =>
  (real) =>
  (situation, ...rest) =>
    real({ ...situation, ...alter(situation) }, ...rest);
const inMode = (mode, as) =>
  misled(({ ledger }) => ({ ledger: { ...ledger, mode: ledger.mode === mode ? as : ledger.mode } }));
const withConfig = (section, keys) =>
  misled(({ config }) => ({ config: { ...config, [section]: { ...config[section], ...keys } } }));
const blindTo = (hidden) =>
  misled(({ jobs }) => ({ jobs: new Map([...jobs].filter(([, { state }]) => state !== hidden)) }));

/** Evidence of this kind is taken to be about the head, or to have the present key. */
const anyCommit = (kind) => (real) => (gate, state, config) => (work) =>
  real(gate, state, config)(work.kind === kind ? { ...work, sha: state.head } : work);
const anyKey = (kind) => (real) => (gate, state, config) => (work) =>
  real(gate, state, config)(work.kind === kind ? { ...work, key: gate.key(config, state.task) } : work);

const train = (file, name) => `engine/queue/train/${file}.ts#${name}`;
const passing = () => () => 'pass';
const demanding = (demands) => (real) => (facts) => ({ ...real(facts), ...demands });

const TRAIN_GUARDS = [
  [
    'a candidate holds for one tree under it',
    train('car', 'buildsOn'),
    (real) => (state) => state.change.jobs.flatMap((job) => (real(state, job.work.onto).includes(job) ? job : [])),
  ],
  [
    'evidence holds for one tree',
    'engine/gates/evidence.ts#sameTree',
    (real) => (change, sha) => [
      ...real(change, sha),
      ...change.jobs.flatMap(({ work }) => (work.kind === 'candidate' ? work.sha : [])),
    ],
  ],
  ["the forge's merge is tried first", 'tick/apply.ts#wouldDiffer', gone],
  ['a candidate passes the checks', train('verdicts', 'checksVerdict'), passing],
  ['a candidate passes CI', train('verdicts', 'ciVerdict'), passing],
  ["a candidate runs all of the change's CI", train('car', 'heldToOwnCi'), () => (_state, ci) => ci],
  [
    'a candidate passes the hardware',
    train('batch', 'runOf'),
    () => () => ({ pass: true, numbers: '', job: { work: {} } }),
  ],
  [
    'a batch needs its last car',
    train('batch', 'runBehind'),
    () => (situation, car) =>
      situation.ledger.changes
        .flatMap(({ jobs }) => jobs)
        .filter(({ work, result }) => work.batch?.includes(car.state.change.task) && result?.outcome.pass)
        .map((job) => ({ ...job.result.outcome, job }))[0],
  ],
  ['a batch has a size', train('batch', 'nextToRun'), withConfig('hardware', { batch: 99 })],
  ['only what is cleared rides', train('boarding', 'isCleared'), () => () => true],
  ['blame waits for those ahead', train('form', 'blame'), (real) => (situation, car) => real(situation, car, [])],
  [
    'blame for CI waits for those ahead',
    train('form', 'blame'),
    (real) => (situation, car, ahead) => real(situation, car, car.candidate?.pull?.ci.state === 'fail' ? [] : ahead),
  ],
  ["a candidate's CI is rerun", train('verdicts', 'ciVerdict'), withConfig('limits', { check_reruns: 0 })],
  ['a failing candidate leaves', train('form', 'blame'), gone],
  [
    'the window',
    train('form', 'formTrain'),
    (real) => (situation, queue, riders) => real(situation, queue, riders, 99),
  ],
  ['candidates are removed', train('clean-up', 'cleanUp'), gone],
  ['required checks are awaited', 'engine/queue/mode.ts#demandsOf', demanding({ checks: false })],
  ["a forge's queue must test", 'engine/queue/mode.ts#demandsOf', demanding({ checks: true })],
  [
    "a forge's queue has no hardware",
    'engine/queue/mode.ts#queueMode',
    misled(({ config }) => ({ config: { ...config, hardware: undefined } })),
  ],
  ["a hold empties a forge's queue", 'engine/owner/stopped.ts#withdrawFromForgeQueue', gone],
  [
    'a candidate is no task',
    'engine/change/foreign-pulls.ts#foreignPulls',
    (real) => (situation) => [
      ...real(situation),
      ...(situation.snapshot?.pulls ?? []).filter(
        ({ branch, state }) => branch.includes('_train-') && state === 'open',
      ),
    ],
  ],
].map(([name, ...rest]) => [`train: ${String(name)}`, ...rest]);

const stack = (file, name) => `engine/stack/${file}.ts#${name}`;

const STACK_GUARDS = [
  ['nothing withheld is built on', stack('sound', 'isRestrained'), gone],
  ['only what has passed its gates is built on', stack('sound', 'hasPassedOwnGates'), () => () => true],
  ['nothing that is being edited is built on', stack('sound', 'willBeEdited'), gone],
  ['no blunted check is built on', 'engine/gates/holds.ts#misleadsOthers', gone],
  ['its depth', stack('footing', 'footingOf'), withConfig('merge', { stack: 99 })],
  ['it follows what is under it', stack('footing', 'isCurrent'), () => () => true],
  [
    'it is not pushed',
    stack('steps', 'stackedStep'),
    (real) => (situation, state, on) => {
      const step = real(situation, state, on);
      return step.delay?.reason === 'stack' ? { kind: 'publish', sha: state.head } : step;
    },
  ],
  ['its own patch is measured from its start', 'engine/dispatch/start.ts#startFor', gone],
  ['a start that fails costs no fix round', 'engine/gates/verify.ts#blameStack', gone],
  ['a start that cannot be made is not tried again', stack('steps', 'unstackableStep'), gone],
  ['a review waits for no approval', 'engine/gates/holds.ts#instructs', () => () => true],
].map(([name, ...rest]) => [`stack: ${String(name)}`, ...rest]);

/** The guard, its function as `file#name` under src/, and how to make the stand-in. */
export const GUARDS = [
  ['checks hold for one commit', 'engine/gates/gate.ts#speaksFor', anyCommit('verify')],
  ['checks hold for one task text', 'engine/gates/gate.ts#speaksFor', anyKey('verify')],
  ['a review holds for one commit', 'engine/gates/gate.ts#speaksFor', anyCommit('review')],
  ['a review holds for one task text', 'engine/gates/gate.ts#speaksFor', anyKey('review')],
  [
    "a person's push is reviewed",
    'engine/gates/evidence.ts#sameChange',
    (real) =>
      ({ jobs }, head) =>
        real({ jobs: jobs.map((job) => ({ ...job, work: { ...job.work, foreign: false } })) }, head),
  ],
  ['a reviewer is told to judge an empty change', 'engine/change/no-change.ts#changesNothing', gone],
  ['a finding of the audit is held', 'engine/gates/audit.ts#needsOwner', () => () => false],
  ['a reviewer is independent', 'config/agents/lineage.ts#isIndependent', () => () => true],
  ['a fix is signed off before its push', 'engine/change/failures/fix.ts#wasFixed', gone],
  [
    'one hardware job',
    'engine/dispatch/start.ts#agentsInSlot',
    (real) =>
      (...args) =>
        args[1].kind === 'hardware' ? [] : real(...args),
  ],
  ['the head contains the base', 'engine/queue/status.ts#needsUpdate', withConfig('merge', { up_to_date: false })],
  ...TRAIN_GUARDS,
  ...STACK_GUARDS,
  ['cancel', 'engine/situation.ts#cancelledTasks', () => () => new Set()],
  ['a hold follows an edited task', 'engine/owner/renamed-tasks.ts#holdSuccessors', gone],
  ["a writer's comment is heard", 'engine/people/hear.ts#hearWriter', gone],
  ['stop and take', 'engine/owner/stopped.ts#stopDelay', gone],
  ['no implementer after hand-back', 'engine/change/without-agent.ts#handBackStep', gone],
  ['pause', 'engine/situation.ts#halt', inMode('paused', 'running')],
  ['drain', 'engine/dispatch/dispatch.ts#noRoom', inMode('draining', 'running')],
  ['prerequisites', 'engine/dispatch/prerequisites.ts#prerequisites', gone],
  ['a reverted task waits', 'engine/dispatch/dispatch.ts#reopened', gone],
  [
    'a rewound base',
    'engine/change/state.ts#factsOf',
    (real) =>
      (...args) => ({ ...real(...args), rewound: false }),
  ],
  [
    'a task that left the roadmap',
    'engine/change/failures/blockers.ts#changeBlocker',
    (real) => (situation, state) => real(situation, { ...state, change: { ...state.change, brief: '' } }),
  ],
  ['a lost merge reply', 'engine/settle/changes.ts#settleMerges', gone],
  ['a budget', 'engine/agents/budget.ts#budgetDelay', gone],
  ['caps on agents', 'engine/dispatch/start.ts#capDelay', gone],
  ['caps.open', 'engine/dispatch/dispatch.ts#noRoom', withConfig('caps', { open: Infinity })],
  ['fix rounds', 'engine/change/failures/blockers.ts#fixRounds', () => () => 0],
  ['clash rounds', 'engine/change/failures/fix.ts#exhausted', withConfig('limits', { clash_rounds: Infinity })],
  ['a clash costs no fix round', 'engine/change/failures/clash.ts#clashSince', gone],
  ['only a clash is one', 'engine/change/failures/clash.ts#clashSince', () => (state) => ({ soundAt: state.head })],
  ['a failed check is rerun', 'engine/gates/reruns.ts#isBelieved', () => () => true],
  ['reruns end', 'engine/gates/reruns.ts#isBelieved', () => () => false],
  [
    'a rerun is sent until it is taken',
    'engine/gates/reruns.ts#rerunStep',
    (real) => (situation, ci, sha, last) => real(situation, ci, sha, last && { ...last, unsent: false }),
  ],
  ['a red base costs no fix round', 'engine/gates/verify.ts#blameLocalBase', gone],
  ["a base's red CI costs no fix round", 'engine/gates/ci.ts#blameHostedBase', gone],
  ['one job a worktree', 'engine/change/take-step.ts#busy', gone],
  ['slot numbers', 'engine/dispatch/start.ts#freeSlot', () => () => 1],
  ['orphans are ended', 'engine/settle/jobs.ts#settleJobs', blindTo('abandoned')],
  ['a recorded job is spawned', 'engine/settle/jobs.ts#settleJobs', blindTo('unstarted')],
  ['a change outlives its jobs', 'engine/dispatch/jobs.ts#hasRunningJob', gone],
  [
    'later commits are kept',
    'engine/settle/collect.ts#doubtAbout',
    (real) => (line, facts) => real({ ...line, head: facts.head }, facts),
  ],
  [
    'unmerged work is kept',
    'engine/settle/collect.ts#doubtAbout',
    (real) => (line, facts) => real(line, { ...facts, landed: true }),
  ],
  [
    'a blocked task has an action item',
    'engine/explain/action-items.ts#actionItems',
    (real) => (situation, output) => real(situation, { ...output, waits: [] }),
  ],
  ['intent is saved first', 'tick/apply.ts#saveIntent', gone],
  [
    'the lock',
    'tick/tick.ts#tick',
    (real) => (ports, options) =>
      real({ ...ports, store: { ...ports.store, lock: async () => async () => {} } }, options),
  ],
];
