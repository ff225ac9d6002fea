"""Rights, effective access, history, the audit trail, and moving and copying."""
