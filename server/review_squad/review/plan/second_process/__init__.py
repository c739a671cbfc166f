"""Plans a change on a spare core, while the review's own process imports its SDK. The review is the same without it."""
