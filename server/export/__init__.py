"""A scene as one HTML file: every step is rendered ahead, by the templates of the live page."""
