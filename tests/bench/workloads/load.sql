-- Fills a table, indexes it and groups it.
CREATE TABLE items (id INTEGER PRIMARY KEY, label TEXT, body TEXT);

WITH RECURSIVE numbers (n) AS (
    SELECT 1
    UNION ALL
    SELECT n + 1 FROM numbers WHERE n < 300000
)

INSERT INTO items
SELECT
    n,
    printf('k%d', n * 7919 % 50021) AS label,
    printf('%.*c', n % 90, 'x') AS body
FROM numbers;

CREATE INDEX items_by_label ON items (label);

SELECT
    count(*) AS labels,
    sum(length(bodies)) AS letters
FROM (SELECT group_concat(upper(body)) AS bodies FROM items GROUP BY label);
