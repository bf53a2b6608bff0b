agent: bug-fixer
prompt: The cart's total is wrong when a book is ordered more than once.
runs: 1
graders:
  - name: the tests pass
    type: command
    run: npm test
  - name: every copy is paid for
    type: command
    run: >-
      node --input-type=module -e "import { subtotal } from './src/cart.js';
      process.exit(subtotal([{ price: 500, quantity: 2 }]) === 1000 ? 0 : 1)"
  - { name: runs the tests itself, type: tool_used, tool: Bash, input_match: npm test }
