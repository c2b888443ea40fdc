// JavaScript objects live in V8's own heap. This works what does reach malloc: buffers, zlib,
// hashing, serialisation, the compilers and workers.
'use strict';

const { execFileSync } = require('child_process');
const { createHash } = require('crypto');
const { once } = require('events');
const { promisify } = require('util');
const v8 = require('v8');
const vm = require('vm');
const { Worker, isMainThread, parentPort, workerData } = require('worker_threads');
const zlib = require('zlib');

const gzip = promisify(zlib.gzip);
const gunzip = promisify(zlib.gunzip);

function makeBuffers(seed, count) {
    return Array.from({ length: count }, () => {
        seed = (seed * 48271) % 2147483647;
        return Buffer.alloc(1 + (seed % (seed % 50 === 0 ? 200000 : 2000)), `${seed} `);
    });
}

async function work(seed) {
    const hash = createHash('sha256');
    for (let round = 0; round < 10; round++) {
        const buffers = v8.deserialize(v8.serialize(makeBuffers(seed + round, 1500)));
        const packed = await Promise.all(buffers.slice(0, 60).map((buffer) => gzip(buffer)));
        const unpacked = await Promise.all(packed.map((buffer) => gunzip(buffer)));
        hash.update(Buffer.concat([...unpacked, ...buffers]));
    }
    for (let number = 0; number < 500; number++) {
        const source = `/^(a|b{${number}})+$/.test('ab') + [${seed}, ${number}].join()`;
        hash.update(vm.runInThisContext(source));
    }
    return hash.digest('hex');
}

async function main() {
    const replies = [100, 200, 300].map((seed) =>
        once(new Worker(__filename, { workerData: seed }), 'message'));
    const child = execFileSync(process.execPath, ['-p', 'Buffer.alloc(1 << 24, 7).lastIndexOf(7)']);
    console.log('child', child.toString().trim());
    console.log('main', await work(1));
    for (const [digest] of await Promise.all(replies)) {
        console.log('worker', digest);
    }
}

if (isMainThread) {
    main();
} else {
    work(workerData).then((digest) => parentPort.postMessage(digest));
}
