"""Objects as YAML documents."""
