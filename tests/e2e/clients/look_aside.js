// Look-aside requests from one Node process, while rows change. Prints what they saw, as JSON.
//   node look_aside.js memjs|memcached HOST:PORT SECONDS
'use strict';

const { setTimeout: sleep } = require('node:timers/promises');
const { promisify } = require('node:util');

const [library, address, seconds] = process.argv.slice(2);
const REQUESTERS = 50;
const ROWS = 200;
const HOT_ROWS = 5;
const QUERY_MS = 20;

// Each with its default settings.
function connect() {
  if (library === 'memjs') {
    const client = require('memjs').Client.create(address);
    return {
      get: async (key) => (await client.get(key)).value?.toString(),
      set: (key, value) => client.set(key, value, { expires: 60 }),
      delete: (key) => client.delete(key),
    };
  }
  const client = new (require('memcached'))(address);
  const call = (name) => promisify(client[name]).bind(client);
  return { get: call('get'), set: (key, value) => call('set')(key, value, 60), delete: call('del') };
}

const cache = connect();
const writer = connect();
const rows = Array.from({ length: ROWS }, (_, id) => ({ key: `row:${id}`, version: 1, deleted: 1 }));
const end = Date.now() + seconds * 1000;
const seen = { requests: [], hits: [], stale: 0, queries: 0 };
const pick = (count) => rows[Math.floor(Math.random() * count)];

async function request(row) {
  const floor = row.deleted;
  const began = performance.now();
  const value = await cache.get(row.key);
  if (value === undefined) {
    const version = row.version;
    seen.queries += 1;
    await sleep(QUERY_MS);
    await cache.set(row.key, `v${version}`);
  } else {
    seen.hits.push(performance.now() - began);
    seen.stale += Number(value.slice(1)) < floor ? 1 : 0;
  }
  seen.requests.push(performance.now() - began);
}

async function read() {
  while (Date.now() < end) {
    await request(pick(Math.random() < 0.5 ? HOT_ROWS : ROWS));
    await sleep(Math.random() * 10);
  }
}

// Two changes in quick succession, so that the second falls between a query and its fill.
async function write() {
  while (Date.now() < end) {
    const row = pick(HOT_ROWS);
    for (const pause of [QUERY_MS / 2, 200]) {
      const version = ++row.version;
      await writer.delete(row.key);
      row.deleted = version;
      await sleep(pause);
    }
  }
}

const p99 = (times) => times.sort((a, b) => a - b)[Math.floor(times.length * 0.99)];

Promise.all([write(), ...Array.from({ length: REQUESTERS }, read)]).then(() => {
  console.log(JSON.stringify({
    requests: seen.requests.length,
    hits: seen.hits.length,
    queries: seen.queries,
    stale: seen.stale,
    request_p99_ms: p99(seen.requests),
    hit_p99_ms: p99(seen.hits),
  }));
  process.exit(0);
});
