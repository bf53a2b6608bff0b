name: quality-gate
description: Review, fix and review again, until no finding is high or critical
inputs:
  target: { description: The files or folders to review }
steps:
  - id: fix
    agent: general-purpose
    prompt: Fix these findings in {{inputs.target}}, and change nothing else. Say so if one is mistaken, and why.
    until:
      agent: code-reviewer
      prompt: Read and review {{inputs.target}}.
      failOn: high
      first: true
      rounds: 3
