"""The checks of a ledger over stored rows, for auditors."""
