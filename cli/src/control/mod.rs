//! Talking to a program that has `control=on`, and showing its statistics.
