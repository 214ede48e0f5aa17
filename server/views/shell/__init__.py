"""What surrounds the panels: the title, the switches, the tour and the exercise."""
