"""Review of the answers in the ledger, and the export of the accepted facts."""
