"""Public transport: reading GTFS, and finding journeys in its timetable."""
