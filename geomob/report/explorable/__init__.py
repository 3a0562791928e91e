"""Maps and charts. Python prepares their data, and BokehJS draws them in the browser."""
