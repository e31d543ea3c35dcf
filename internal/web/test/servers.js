// Real servers for a gateway to talk to, on loopback ports.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  await once(server.close(), 'close');
  return port;
}

/**
 * Runs a program from PATH, and once it listens gives the way to stop it.
 * @param {string[]} command
 * @param {number} port
 * @param {Record<string, string>} [env]
 */
export async function runServer([program, ...args], port, env) {
  const server = spawn(program, args, { env: { PATH: `${process.env.PATH}:/usr/sbin`, ...env }, stdio: 'ignore', timeout: 300_000 });
  await once(server, 'spawn');
  const exited = once(server, 'exit');
  while (server.exitCode === null && server.signalCode === null) {
    const socket = connect(port, '127.0.0.1');
    const isUp = await once(socket, 'connect').then(Boolean, () => false);
    socket.destroy();
    if (isUp) return () => server.kill('SIGKILL') && exited;
    await sleep(50);
  }
  throw new Error(`${program} did not start`);
}
