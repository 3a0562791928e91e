"""From records and trips in any format to the visits and trips tables."""
