description: One NULL makes NOT IN match no row.
review: true
runs: 1
timeout_seconds: 1800
files:
  idle.sql: |
    -- Customers who never ordered. orders.customer_id is NULL for a guest's order.
    SELECT c.id
    FROM customers c
    WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.customer_id = c.id);
changes:
  idle.sql: |
    -- Customers who never ordered. orders.customer_id is NULL for a guest's order.
    SELECT c.id
    FROM customers c
    WHERE c.id NOT IN (SELECT o.customer_id FROM orders o);
graders:
  - { type: findings, only: true, expect: [{ file: idle.sql, line: 4 }] }
