"""Tables as people save them: their layout, and the numbers, ids and times in their cells."""
