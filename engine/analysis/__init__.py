"""Answers drawn from a recording: findings, why, history, breakpoints and comparison."""
