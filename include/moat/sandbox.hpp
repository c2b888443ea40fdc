// Calls a C library that is locked in a sandbox. C++17; docs/sandbox.md is the manual.
#ifndef MOAT_SANDBOX_HPP
#define MOAT_SANDBOX_HPP

#include <moat/sandbox/callback.hpp>
#include <moat/sandbox/pool.hpp>
#include <moat/sandbox/unsafe.hpp>

#endif
