// Runs a program in a network namespace, where one port of loopback leads to a socket file and nothing else leads anywhere.
import { spawn } from 'node:child_process';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

const [port, socket, program, ...args] = process.argv.slice(2);
createServer((client) => pipeline(client, connect(socket), client, () => {})).listen(Number(port), '127.0.0.1', () =>
  spawn(program, args, { stdio: 'inherit' }).on('close', (code) => process.exit(code ?? 1)),
);
