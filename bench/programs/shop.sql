-- Imports orders from JSON into tables, indexes them, and runs a shop's reports.
CREATE TABLE raw AS SELECT value AS body FROM json_each(CAST(readfile('orders.json') AS TEXT));
CREATE TABLE orders(id INTEGER PRIMARY KEY, date, status, customer, city, note);
CREATE TABLE items(order_id, product, quantity, cents);
INSERT INTO orders
    SELECT body ->> 'id', body ->> 'date', body ->> 'status', body ->> '$.customer.name',
           body ->> '$.customer.city', body ->> 'note'
    FROM raw;
INSERT INTO items
    SELECT body ->> 'id', value ->> 'product', value ->> 'quantity', value ->> 'cents'
    FROM raw, json_each(body, '$.items');
DROP TABLE raw;
CREATE INDEX items_by_order ON items(order_id);
CREATE INDEX orders_by_customer ON orders(customer, date);
CREATE VIRTUAL TABLE notes USING fts5(note);
INSERT INTO notes(rowid, note) SELECT id, note FROM orders;

SELECT city, substr(date, 1, 7), sum(quantity * cents), count(DISTINCT upper(product))
    FROM orders JOIN items ON order_id = id GROUP BY 1, 2 ORDER BY 1, 2;
SELECT customer, json_group_array(json_object('product', product, 'price', cents / 100.0))
    FROM orders JOIN items ON order_id = id GROUP BY customer ORDER BY customer;
SELECT id, lag(date) OVER (PARTITION BY customer ORDER BY date, id) FROM orders ORDER BY id;
SELECT count(*) FROM notes WHERE notes MATCH 'ka* OR mo*';
UPDATE orders SET note = printf('%s: %s', upper(status), replace(note, ' ', ', '));
DELETE FROM items WHERE order_id IN (SELECT id FROM orders WHERE status = 'returned');
SELECT sum(length(note)), (SELECT count(*) FROM items) FROM orders;
