-- Loads, indexes, queries, rewrites and checks a database.
PRAGMA synchronous = OFF;
PRAGMA threads = 4;
PRAGMA cache_size = 200; -- small, so that sorts spill and are merged on the threads

CREATE TABLE orders(id INTEGER PRIMARY KEY, customer TEXT, amount INTEGER, details TEXT);
WITH RECURSIVE numbers(id, seed) AS (
    SELECT 1, 1 UNION ALL SELECT id + 1, seed * 48271 % 2147483647 FROM numbers WHERE id < 60000
)
INSERT INTO orders
SELECT id, 'customer ' || (seed % 3001), seed % 997,
       json_object('note', printf('word%d %.*c', seed % 503, seed % 200, 'x'),
                   'items', json_array(seed % 7, seed % 11, seed % 13))
FROM numbers;
CREATE INDEX by_customer ON orders(customer, details);

SELECT count(*), sum(length(history)) FROM (
    SELECT group_concat(details) AS history FROM orders GROUP BY customer
);
SELECT item.value, sum(amount) FROM orders, json_each(details, '$.items') AS item GROUP BY 1;
SELECT sum(running) FROM (
    SELECT sum(amount) OVER (PARTITION BY customer ORDER BY id) AS running FROM orders
);

CREATE VIRTUAL TABLE notes USING fts5(note);
INSERT INTO notes SELECT json_extract(details, '$.note') FROM orders;
SELECT count(*) FROM notes WHERE notes MATCH 'word1*';

BEGIN;
UPDATE orders SET details = json_set(details, '$.note', hex(details)) WHERE id % 5 = 0;
ROLLBACK;
DELETE FROM orders WHERE amount % 3 = 0;
VACUUM;
PRAGMA integrity_check;
.sha3sum
