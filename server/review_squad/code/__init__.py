"""Git, snapshots, symbols, the privacy gate and the sandbox."""
