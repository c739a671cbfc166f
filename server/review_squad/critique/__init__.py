"""Second opinion, reconsideration and the quality gate."""
