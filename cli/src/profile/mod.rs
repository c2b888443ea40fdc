//! Tables, flame graphs and pprof files of sampled calls.
