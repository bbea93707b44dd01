"""Each module proposes one kind of suggestion, as a `Candidates` record."""
