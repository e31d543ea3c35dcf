// The real binary, serving a scratch folder on a loopback port.

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';

export class Gateway {
  folder = mkdtempSync(join(tmpdir(), 'edgelog-page-'));
  url = '';
  #binary = resolve(process.env.EDGELOG_BINARY ?? join(this.folder, 'edgelog'));
  #flags = ['--data', join(this.folder, 'data'), '--config', join(this.folder, 'edgelog.toml')];
  env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(EDGELOG|AWS)_/.test(name)));
  /** @type {import('node:child_process').ChildProcess | undefined} */
  #server;

  /** Builds the binary, unless EDGELOG_BINARY names one. */
  constructor(configuration = '') {
    if (!process.env.EDGELOG_BINARY) execFileSync('go', ['build', '-o', this.#binary, 'edgelog'], { stdio: 'inherit' });
    this.write('edgelog.toml', configuration);
  }

  /**
   * @param {string} name
   * @param {string} text
   */
  write(name, text) {
    writeFileSync(join(this.folder, name), text, { mode: 0o600 });
  }

  /**
   * Runs a command on the folder.
   * @param {string[]} args
   * @param {string} [input]
   */
  run(args, input) {
    return execFileSync(this.#binary, [...args, ...this.#flags], { input, env: this.env, encoding: 'utf8', stdio: 'pipe' });
  }

  /** @param {object[]} records */
  ingest(records, stream = 'logs') {
    this.run(['ingest', '--stream', stream], records.map((record) => JSON.stringify(record)).join('\n'));
  }

  /** Starts serving, on the same port as before if there was one. */
  async start(command = 'serve') {
    const listen = this.url ? new URL(this.url).host : '127.0.0.1:0';
    const server = spawn(this.#binary, [command, '--listen', listen, ...this.#flags], {
      env: this.env,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    this.#server = server;
    const said = [];
    for await (const line of createInterface(server.stderr)) {
      said.push(line);
      const [url] = /(?<=serving.*)http:\/\/127\.0\.0\.1:\d+/.exec(line) ?? [];
      if (!url) continue;
      this.url = url;
      setImmediate(() => server.stderr.resume());
      return;
    }
    throw new Error(`edgelog ${command} did not start:\n${said.join('\n')}`);
  }

  async stop() {
    if (this.#server?.kill()) await once(this.#server, 'exit');
    this.#server = undefined;
  }

  async remove() {
    await this.stop();
    rmSync(this.folder, { recursive: true });
  }
}
