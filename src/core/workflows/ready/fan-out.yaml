name: fan-out
description: Ask one question of each folder or file in parallel, then merge the answers
inputs:
  question: { description: What to look for }
  paths: { description: A glob of folders or files, default: "*/" }
steps:
  - id: scan
    agent: Explore
    forEach: { glob: "{{inputs.paths}}" }
    prompt: |
      Look only at {{item}}, and cite path:line for each point.

      {{inputs.question}}

  - id: merge
    agent: general-purpose
    needs: [scan]
    prompt: |
      Merge these reports into one answer, the most important first and without repeats. Use no tool.
      Name each part that failed, since nothing is known of it.

      The question: {{inputs.question}}

      {{steps.scan.result}}
