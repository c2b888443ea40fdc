// Leaks that C++ programs make, beside objects that are rightly alive at exit.
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks)

namespace shop {

struct Order {
    std::string customer = std::string(50, 'c');
    std::vector<int> items = std::vector<int>(30);
};

struct Partner {
    std::shared_ptr<Partner> other;
};

struct alignas(128) Line {
    char bytes[128];
};

struct Left {
    virtual ~Left() = default;
};

struct Right {
    virtual ~Right() = default;
};

struct Both : Left, Right {};

static void *volatile dropped;
static Right *volatile second_base;
static std::string *volatile array_with_cookie;
static auto *const registry = new std::map<int, std::string>;

static void drop(void *object) {
    dropped = object;
    dropped = nullptr;
}

void lose_order(int copies) {
    for (int copy = 0; copy < copies; copy++) {
        drop(new Order);
    }
}

void lose_partners() {
    auto one = std::make_shared<Partner>();
    one->other = std::make_shared<Partner>();
    one->other->other = one;
}

void lose_by_throwing() {
    drop(new char[77]);
    drop(new Line);
    throw std::runtime_error("before the delete");
}

void keep() {
    second_base = new Both;
    array_with_cookie = new std::string[3];
    registry->emplace(1, std::string(60, 'r'));
}

} // namespace shop

int main() {
    shop::lose_order(2);
    shop::lose_partners();
    try {
        shop::lose_by_throwing();
    } catch (const std::runtime_error &) {
        shop::keep();
    }
}

// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)
