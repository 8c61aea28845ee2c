import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa, type ResultPromise } from 'execa';
import { writeFiles } from '../support/temp.ts';
import { until } from '../support/wait.ts';

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

/** slurmd must be root to start a job. */
export const canRunSlurm =
  process.getuid?.() === 0 &&
  ['/usr/sbin/slurmctld', '/usr/sbin/slurmd', '/usr/sbin/munged', '/usr/bin/sbatch'].every(fs.existsSync);

const NODES = ['n1', 'n2'];

/** With only loopback, getaddrinfo resolves nothing. Both ends of the veth stay inside the namespace. */
const NETWORK = `ip link set lo up; ip link add near type veth peer name far
ip address add 10.77.0.1/24 dev near; ip link set near up; ip link set far up`;

/**
 * Debian's Slurm in a network namespace and a folder of its own: two nodes of one core, and a GPU on n2. Each daemon
 * has its own pids too, so ending a node ends all that runs on it at once, as a power cut does.
 */
export async function startCluster() {
  const dir = fs.mkdtempSync(join(tmpdir(), 'orchestrator-slurm-'));
  const conf = join(dir, 'slurm.conf');
  /** On the nodes, this folder is empty. */
  const unshared = join(dir, 'unshared');
  for (const folder of [unshared, ...NODES.map((node) => join(dir, node))]) fs.mkdirSync(folder);
  writeFiles(dir, { 'slurm.conf': settings(dir), 'gres.conf': 'NodeName=n2 Name=gpu File=/dev/null\n' });
  fs.writeFileSync(join(dir, 'munge.key'), randomBytes(128), { mode: 0o600 });
  const options = { env: { PATH: '/usr/sbin:/usr/bin:/sbin:/bin', SLURM_CONF: conf }, extendEnv: false, cwd: dir };

  // Each lives until its input closes, so none can outlive the tests.
  const parts = new Map<string, ResultPromise>();
  const start = (name: string, [program, ...args]: string[], script: string) =>
    parts.set(name, execa(program, [...args, 'sh', '-ec', `${script}\ncat`], { ...options, reject: false }));
  const end = async (name: string) => {
    parts.get(name).stdin.end();
    await parts.get(name);
    parts.delete(name);
  };

  start('network', ['unshare', '--net'], `${NETWORK}; touch ready`);
  await until(() => fs.existsSync(join(dir, 'ready')), 'the network namespace', 10_000);
  const enter = ['/usr/bin/nsenter', `--net=/proc/${parts.get('network').pid}/ns/net`];
  const host = [...enter, 'unshare', '--pid', '--kill-child', '--mount-proc', '--uts'];
  const call = async (...command: string[]) =>
    (await execa(enter[0], [enter[1], ...command], { ...options, stdin: 'ignore' })).stdout.trim();

  const files = ['key', 'pid', 'seed', 'log'].map((file) => `--${file}-file=${dir}/munge.${file}`).join(' ');
  start('munge', host, `munged --foreground --force --socket=${dir}/munge.socket ${files} &`);
  await until(() => fs.existsSync(join(dir, 'munge.socket')), 'munged', 10_000);

  const states = () => call('sinfo', '--noheader', '--Node', '--partition=main', '--format=%t').catch(() => '');
  const self = {
    unshared,
    call,
    /** Cuts the power of `n1`, `n2` or `controller`. */
    cut: end,
    /** Brings back whatever is down, and leaves both nodes idle. */
    async reset() {
      if (!parts.has('controller')) start('controller', host, 'slurmctld -D &');
      for (const node of NODES.filter((name) => !parts.has(name))) {
        start(node, host, `hostname ${node}; mount -t tmpfs none unshared; slurmd -D -b -N ${node} &`);
      }
      await until(() => call('scancel', '--user=root').then(Object, () => false), 'the controller');
      await until(async () => (await states()) === 'idle\nidle', 'both nodes to be idle');
    },
    /** Puts Slurm's clients in `bin`. Returns a reader of the calls made through them. */
    connect(bin: string) {
      const log = join(bin, 'slurm-calls');
      fs.writeFileSync(log, '');
      for (const client of ['sbatch', 'squeue', 'scancel']) {
        const script = `#!/bin/sh\necho ${client} >>'${log}'\nSLURM_CONF=${conf} exec ${enter.join(' ')} /usr/bin/${client} "$@"\n`;
        fs.writeFileSync(join(bin, client), script, { mode: 0o755 });
      }
      return (client: string) =>
        fs
          .readFileSync(log, 'utf8')
          .split('\n')
          .filter((line) => line === client).length;
    },
    /** The files of the controller and the nodes that hold `text`. */
    filesWith: async (text: string) =>
      (await execa('grep', ['-rlF', '--devices=skip', text, dir], { reject: false })).stdout
        .split('\n')
        .filter(Boolean),
    async stop() {
      await Promise.all([...parts.keys()].map(end));
      fs.rmSync(dir, { recursive: true, force: true });
    },
  };
  return self;
}

function settings(dir: string) {
  return `
ClusterName=test
SlurmctldHost=${hostname().split('.')[0]}(127.0.0.1)
SlurmUser=root
AuthInfo=socket=${dir}/munge.socket
StateSaveLocation=${dir}/state
SlurmctldPidFile=${dir}/slurmctld.pid
SlurmctldLogFile=${dir}/slurmctld.log
SlurmdSpoolDir=${dir}/%n
SlurmdPidFile=${dir}/%n.pid
SlurmdLogFile=${dir}/%n.log
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
MessageTimeout=3
SlurmctldTimeout=3
SlurmdTimeout=6
ReturnToService=2
GresTypes=gpu
NodeName=n1 NodeAddr=127.0.0.1 Port=6821 CPUs=1
NodeName=n2 NodeAddr=127.0.0.1 Port=6822 CPUs=1 Gres=gpu:1
PartitionName=main Nodes=n1,n2 Default=YES PriorityTier=1
PartitionName=urgent Nodes=n1,n2 PriorityTier=2
`;
}
