import { once } from 'node:events';
import { type Command, InvalidArgumentError } from 'commander';
import { collect } from '../arguments.ts';
import { print, withExamples } from '../output.ts';

interface Options {
  port: number;
  host: string;
  allowHost?: string[];
}

export function register(program: Command): void {
  withExamples(program.command('serve'), 'serve', 'serve --port 8080 ../api docs=../website')
    .description('serve the dashboard and the AG-UI endpoint; ticks do not need it')
    .argument('[workspaces...]', 'repositories, each DIR or NAME=DIR (default: this one)')
    .option('--port <N>', 'the port to listen on; 0 picks a free one', portNumber, 4747)
    .option('--host <ADDRESS>', 'the address to listen on', '127.0.0.1')
    .option('--allow-host <NAME>', 'also answer to this host name; may be repeated', collect)
    .action(async (dirs: string[], { port, host, allowHost = [] }: Options) => {
      const { startServer } = await import('../../web/server.ts');
      const { url, names, exposed } = await startServer(dirs.length > 0 ? dirs : ['.'], { port, host, allowHost });
      print(url);
      print(`Serving ${names.join(', ')}. Whoever has that link can run commands as you. Ctrl-C stops it.`);
      if (exposed) print('Other machines can reach it, and it does not encrypt: put it behind a TLS proxy or a VPN.');
      await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
    });
}

function portNumber(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Give a number from 0 to 65535.');
  return Number(text);
}
