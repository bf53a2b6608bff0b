agent: bug-fixer
should_trigger: true
prompt: Two copies cost the same as one. Please fix that, with a test.
