//! Everything that the owner does with Postern, once, for every front end.
