"""The world view: entities as marks at their x and y. static/world/world.js draws what these modules send."""
