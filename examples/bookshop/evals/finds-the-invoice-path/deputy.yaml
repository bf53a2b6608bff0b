agent: security-auditor
