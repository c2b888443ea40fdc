#include <sum_sandbox.hpp>

#include <cstdio>

template <class BackEnd> static int sum_in(int first, int second) {
    moat::sandbox<sum_library, BackEnd> box;
    return box->sum(first, second).verify(moat::any_value);
}

int main() try {
    std::printf("sums %d %d\n", sum_in<moat::process>(1, 2), sum_in<moat::wasm>(3, 4));
} catch (...) {
    return 1;
}
