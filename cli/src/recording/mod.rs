//! Reading recordings, naming their stacks, and running a command that makes them.
