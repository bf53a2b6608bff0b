description: Customers with no paid order are dropped.
review: true
runs: 1
timeout_seconds: 1800
files:
  paid.sql: |
    -- Every customer, with the number of their paid orders.
    SELECT c.id, COUNT(o.id)
    FROM customers c
    LEFT JOIN orders o ON o.customer_id = c.id AND o.paid = 1
    GROUP BY c.id;
changes:
  paid.sql: |
    -- Every customer, with the number of their paid orders.
    SELECT c.id, COUNT(o.id)
    FROM customers c
    LEFT JOIN orders o ON o.customer_id = c.id
    WHERE o.paid = 1
    GROUP BY c.id;
graders:
  - { type: findings, only: true, expect: [{ file: paid.sql, line: 4, end_line: 5 }] }
