"""Changes to the roads: new lines, the links that a change picks, and their states over time."""
