"""Reading headers, values and rows from tables as people really keep them."""
