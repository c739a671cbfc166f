"""One review: units, evidence, the squad, anchors, merge and report."""
