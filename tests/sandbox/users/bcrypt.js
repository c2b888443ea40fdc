// The example addon against the plain libcrypt, which Perl's crypt calls.
'use strict';
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');

const ADDON = path.resolve(process.env.MOAT_EXAMPLES, 'bcrypt.node');
const bcrypt = require(ADDON);

const COST = 4;
const SALT = 'abcdefghijklmnopqrstuu';
const PASSWORDS = ['', 'a', 'drawbridge up', 'pâté 🏰 ကျုံး', 'x'.repeat(72)];

function plainHash(password, setting) {
    const program = 'print crypt($ARGV[0], $ARGV[1])';
    return execFileSync('perl', ['-e', program, '--', password, setting], { encoding: 'utf8' });
}

test('a hash is what the plain library makes of its salt', async () => {
    for (const password of PASSWORDS) {
        for (const hash of [bcrypt.hashSync(password, COST), await bcrypt.hash(password, COST)]) {
            assert.match(hash, /^\$2b\$04\$.{53}$/);
            assert.equal(hash, plainHash(password, hash.slice(0, 29)));
        }
    }
    assert.match(bcrypt.hashSync('a', 10), /^\$2b\$10\$/);
});

test('each hash has a salt of its own', () => {
    assert.notEqual(bcrypt.hashSync('a', COST), bcrypt.hashSync('a', COST));
});

test('only the right password matches a hash of the plain library', async () => {
    for (const method of ['2a', '2b', '2y']) {
        const hash = plainHash(PASSWORDS[3], `$${method}$05$${SALT}`);
        for (const password of PASSWORDS) {
            assert.equal(bcrypt.compareSync(password, hash), password === PASSWORDS[3]);
            assert.equal(await bcrypt.compare(password, hash), password === PASSWORDS[3]);
        }
    }
});

test('a hash with any letter changed does not match', () => {
    const hash = plainHash('a', `$2b$04$${SALT}`);
    for (let index = 7; index < hash.length; index++) {
        const letter = hash[index] === '.' ? 'z' : '.';
        const changed = hash.slice(0, index) + letter + hash.slice(index + 1);
        assert.equal(bcrypt.compareSync('a', changed), false);
    }
});

test('many at once each get their own answer', async () => {
    const passwords = Array.from({ length: 24 }, (_, index) => `password ${index}`);
    const hashes = await Promise.all(passwords.map((each) => bcrypt.hash(each, COST)));
    const matches = await Promise.all(hashes.map((each) => bcrypt.compare(passwords[5], each)));
    assert.deepEqual(matches, passwords.map((each) => each === passwords[5]));
});

test('bad arguments throw, or reject the promise', async () => {
    const hash = bcrypt.hashSync('a', COST);
    const cases = [
        ['hash', [], /cost must be a number/],
        ['hash', [7, COST], /password must be a string/],
        ['hash', ['é'.repeat(37), COST], /at most 72 bytes/],
        ['hash', ['a\0b', COST], /without a NUL/],
        ...[3, 19, 4.5, NaN].map((cost) => ['hash', ['a', cost], /from 4 to 18/]),
        ['compare', ['a', hash.replace('$04$', '$31$')], /from 4 to 18/],
        ...[null, '', hash.slice(0, 59), `${hash}a`, `${hash.slice(0, 59)}!`,
            hash.replace('$2b$', '$6b$'), hash.replace('$04$', '$-4$'),
        ].map((bad) => ['compare', ['a', bad], /not one of bcrypt/]),
    ];
    for (const [name, values, message] of cases) {
        assert.throws(() => bcrypt[`${name}Sync`](...values), message);
        await assert.rejects(bcrypt[name](...values), message);
    }
    assert.equal(bcrypt.compareSync('a', hash), true);
});

test('the addon works in a worker, and after the worker has ended', () => {
    const inWorker = `require(${JSON.stringify(ADDON)}).hashSync('a', ${COST})`;
    const program = `new (require('node:worker_threads').Worker)(process.argv[1], { eval: true })
        .on('exit', () => console.log(eval(process.argv[1]).length))`;
    const output = execFileSync(process.execPath, ['-e', program, inWorker], { encoding: 'utf8' });
    assert.equal(output, '60\n');
});

test('libcrypt is never loaded into Node', () => {
    bcrypt.hashSync('a', COST);
    assert.doesNotMatch(fs.readFileSync('/proc/self/maps', 'utf8'), /\/libcrypt\.so/);
});
