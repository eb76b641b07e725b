"""Writes the tables in tf2migrate/api from real installs."""
