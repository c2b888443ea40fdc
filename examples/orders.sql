-- Work for sqlite3 that allocates a lot: build 200,000 orders, index them and sum them up.
CREATE TABLE orders AS
WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 200000)
SELECT printf('customer %d', n * 7919 % 5003) AS customer, n * 31 % 997 AS price FROM numbers;

CREATE INDEX by_customer ON orders(customer);

SELECT printf('%d orders from %d customers, worth %d', count(*), count(DISTINCT customer), sum(price))
FROM orders;
