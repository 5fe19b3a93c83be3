"""Train and apply taggers, search with them, and write their tags or take them back."""
