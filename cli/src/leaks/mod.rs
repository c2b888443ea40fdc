//! Listing the leaks in a snapshot, and the growth between two.
