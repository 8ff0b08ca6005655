"""The ledger of what people have answered, and its way into the KB."""
