"""Where people live: the counts that users give, the streets, and a picture of the whole world."""
