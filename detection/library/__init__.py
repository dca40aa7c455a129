"""The calls that take and give data frames. The commands are made of them."""
