name: pipeline
description: Specify, plan and implement, with each hand-over checked against a JSON shape
inputs:
  task: { description: What to build or change }
steps:
  - id: specify
    agent: Explore
    prompt: |
      Turn this request into a goal and criteria that a test could check. Look at the code first.

      {{inputs.task}}
    output:
      type: object
      required: [goal, criteria]
      properties:
        goal: { type: string }
        criteria: { type: array, minItems: 1, items: { type: string } }

  - id: plan
    agent: Plan
    needs: [specify]
    prompt: |
      Plan the changes, file by file, that meet this specification:
      {{steps.specify.output}}
    output:
      type: object
      required: [changes]
      properties:
        changes:
          type: array
          minItems: 1
          items:
            type: object
            required: [file, change]
            properties: { file: { type: string }, change: { type: string } }

  - id: implement
    agent: general-purpose
    needs: [plan]
    prompt: |
      Goal: {{steps.specify.output.goal}}

      Make these changes:
      {{steps.plan.output.changes}}

      Then check each criterion, and say which you saw met:
      {{steps.specify.output.criteria}}
