agent: bug-fixer
should_trigger: false
prompt: From what amount is shipping free?
