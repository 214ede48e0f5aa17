"""The whole debugger as a static site. `browser/` runs in the visitor's browser, and the rest builds it."""
