"""Stored interviews. Each lives wholly on the ledger, so any process can go on with it."""
