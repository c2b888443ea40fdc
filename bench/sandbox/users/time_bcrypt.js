// usage: node time_bcrypt.js ADDON sync|async PASSWORD
// Hashes the password and compares it, a few times. Prints the last hash and the seconds.
'use strict';
const path = require('node:path');

const COST = 10; // the usual default
const REPEATS = 3;

async function main([addon, way, password]) {
    const bcrypt = require(path.resolve(addon));
    const [hash, compare] = {
        sync: [bcrypt.hashSync, bcrypt.compareSync],
        async: [bcrypt.hash, bcrypt.compare],
    }[way];
    const start = performance.now();
    let stored;
    for (let count = 0; count < REPEATS; count++) {
        stored = await hash(password, COST);
        if (!(await compare(password, stored))) {
            throw new Error('the password does not match its hash');
        }
    }
    console.log(stored, (performance.now() - start) / 1000);
}

main(process.argv.slice(2));
