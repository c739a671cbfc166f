"""A squad of model reviewers that reads your change at every save."""
