//! Suites, races, their statistics and their pages.
