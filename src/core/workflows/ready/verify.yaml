name: verify
description: One agent works and another checks, until the work is accepted
inputs:
  task: { description: "What to do, and how to tell that it is done" }
steps:
  - id: work
    agent: general-purpose
    prompt: "{{inputs.task}}"
    until:
      # A command can accept it instead: `run: npm test`, with no agent and prompt.
      agent: general-purpose
      prompt: |
        Someone else says that this task is done. Change nothing. Read the code and run what proves
        it, and accept only what you have seen work.

        {{inputs.task}}
      rounds: 3
