"""Ask, fix and prove."""
