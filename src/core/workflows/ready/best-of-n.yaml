name: best-of-n
description: Three agents try one task in separate worktrees; tests and a judge pick the best
inputs:
  task: { description: What to build or change }
  check: { description: The command that a candidate must pass, default: npm test }
steps:
  - id: try
    forEach:
      - { name: smallest, agent: general-purpose, model: sonnet, approach: Make the smallest change that works. }
      - { name: robust, agent: general-purpose, model: sonnet, approach: Put edge cases and tests first. }
      - { name: cleanest, agent: general-purpose, model: opus, approach: Aim for the clearest design. }
    agent: "{{item.agent}}"
    model: "{{item.model}}"
    isolation: worktree
    prompt: |
      {{inputs.task}}

      {{item.approach}}
    until: { run: "{{inputs.check}}", rounds: 1 }

  - id: pick
    agent: code-reviewer
    needs: [try]
    judge: try
    prompt: |
      Each candidate carried out this task and passes the project's check. Prefer correct over clear,
      and clear over short. One that passes by weakening a test comes last.

      {{inputs.task}}
