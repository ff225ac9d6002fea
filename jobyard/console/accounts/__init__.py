"""Users, groups, tokens and the audit trail."""
