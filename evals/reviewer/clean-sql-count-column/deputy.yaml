description: COUNT of a column gives 0 for a customer with no orders.
review: true
runs: 1
timeout_seconds: 1800
files:
  counts.sql: |
    -- Every customer, with the number of their orders.
    SELECT c.id, (SELECT COUNT(*) FROM orders o WHERE o.customer_id = c.id)
    FROM customers c
    ORDER BY c.id;
changes:
  counts.sql: |
    -- Every customer, with the number of their orders.
    SELECT c.id, COUNT(o.id)
    FROM customers c
    LEFT JOIN orders o ON o.customer_id = c.id
    GROUP BY c.id
    ORDER BY c.id;
graders:
  - { type: findings, only: true }
