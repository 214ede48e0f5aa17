"""Each view is a pure function of a recording and a step."""
