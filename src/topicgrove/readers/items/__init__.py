"""Turn a table into items: its columns' roles, its rows' ids, and the modes given beside it."""
