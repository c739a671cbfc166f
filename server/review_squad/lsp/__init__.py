"""The language server: translates between LSP and the service."""
