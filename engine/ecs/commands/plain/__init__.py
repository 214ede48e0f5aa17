"""The plain path changes one entity at a time, in the steps that the page shows. Read it first."""
