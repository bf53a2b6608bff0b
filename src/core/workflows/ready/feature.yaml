name: feature
description: Research, implement, review and test in parallel, then fix what they find
inputs:
  task: { description: What to build or change }
steps:
  - id: research
    agent: Explore
    prompt: |
      Find what someone needs to know to carry out this task: the files to change, the conventions
      that they follow, code to reuse, and how the project runs its tests.

      {{inputs.task}}

  - id: implement
    agent: general-purpose
    needs: [research]
    prompt: |
      Carry out this task, with tests. End with the list of files that you changed.

      {{inputs.task}}

      Research on the code:
      {{steps.research.result}}

  - id: review
    agent: code-reviewer
    needs: [implement]
    output: findings
    prompt: |
      Read and review the files changed for this task: {{inputs.task}}

      Their author reports:
      {{steps.implement.result}}

  - id: test
    agent: Bash
    needs: [implement]
    prompt: |
      Run the project's tests, and change nothing. Report each failure with its message, or say that all pass.

      Research on the code:
      {{steps.research.result}}

  - id: fix
    agent: general-purpose
    needs: [review, test]
    prompt: |
      This task has been implemented: {{inputs.task}}

      {{steps.implement.result}}

      Fix each real finding and each failure that the change caused, and run the tests again. If there
      are none, change nothing. End with a summary of the whole change, and of what is still open.

      Review:
      {{steps.review.result}}

      Tests:
      {{steps.test.result}}
