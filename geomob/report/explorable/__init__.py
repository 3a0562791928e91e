"""Maps that zoom and pan. Python prepares their data, and BokehJS draws them in the browser."""
