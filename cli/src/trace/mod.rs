//! Printing and filtering recorded calls.
