// Drives redis-semaphore as bench/peers/peer.hpp describes. bench/README.md explains the settings.

import process from "node:process";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { Mutex, Semaphore } from "redis-semaphore";

const options = { retryInterval: Number(process.argv[2]), acquireTimeout: 3_600_000 };
const now = () => Number(process.hrtime.bigint());
const say = (line) => process.stdout.write(`${line}\n`);
const sleepUntil = (time) => sleep(Math.max(time - now(), 0) / 1e6);

// They outlast a run, as new ones would make V8 discard code that it has optimised.
const clients = {};
const connect = (port, enableAutoPipelining) =>
    (clients[[port, enableAutoPipelining]] ??= new Redis(port, "127.0.0.1", { enableAutoPipelining }));

async function hold(newLock, index, { work, nap, end, journal }) {
    for (let pair = 0, asked = now(); asked < end; pair++, asked = now()) {
        const lock = newLock(index, pair);
        await lock.acquire();
        const granted = now();
        if (nap > 0) {
            await sleep(nap / 1e6);
        }
        let left = now();
        while (left < granted + work) {
            left = now();
        }
        journal.push(index, asked, granted, left);
        await lock.release();
    }
}

const input = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
for await (const order of input) {
    const [pattern, name, ...numbers] = order.split(" ");
    const [port, , first, last, , , permits, work, , nap] = numbers.map(Number);
    const redis = connect(port, pattern === "new_names" && last > first);
    const newLock = {
        new_names: (index, pair) => new Mutex(redis, `lock/${index}/${pair}`, options),
        one_name: () => new Mutex(redis, name, options),
        permits: () => new Semaphore(redis, name, permits, options),
    }[pattern];
    await redis.ping();
    say("ready");

    const [start, end] = (await input.next()).value.split(" ").map(Number);
    const run = { work, nap, end, journal: [] };
    await sleepUntil(start);
    const indices = Array.from({ length: last - first + 1 }, (_, i) => first + i);
    await Promise.all(indices.map((index) => hold(newLock, index, run)));
    say(`done ${run.journal.join(" ")}`);
}
process.exit();
