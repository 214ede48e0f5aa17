"""Record a Bevy game with the crate in crate/, and read its traces."""
