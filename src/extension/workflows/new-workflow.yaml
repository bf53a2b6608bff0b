description: Ask about each folder, then merge the answers
inputs:
  question: { description: What to look for }
steps:
  - id: scan
    agent: Explore
    forEach: [src, test] # or { glob: "packages/*" }
    prompt: "In {{item}}: {{inputs.question}}"

  # A step starts as soon as the steps that it needs have ended.
  - id: report
    agent: general-purpose
    needs: [scan]
    prompt: |
      Merge these answers:
      {{steps.scan.result}}
