// The C++ face of the cycle collector.
#include <moat/cycles.hpp>

#include <deque>
#include <filesystem>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <sys/mman.h>
#include <unistd.h>
#include <unordered_set>
#include <vector>

#include "support/support.h"

namespace {

constexpr std::chrono::nanoseconds shortest{0};

struct Node : moat::self_aware {
    moat::ptr<Node> next;
    std::vector<moat::ptr<Node>> children;
    std::function<void(Node &)> last_words;
    MOAT_EDGES(next, children);

    ~Node() {
        if (last_words) {
            last_words(*this);
        }
    }
};

class Shapes {
    struct Part {
        moat::ptr<Shapes> target;
        MOAT_EDGES(target);
    };
    using Pointer = moat::ptr<Shapes>;

    Pointer plain[2];
    std::array<Pointer, 2> fixed;
    std::list<Part> parts;
    std::deque<std::vector<Pointer>> nested;
    std::map<std::filesystem::path, Pointer> values;
    std::map<Pointer, int> keys;
    std::set<Pointer> sorted;
    std::unordered_set<Pointer> hashed;
    std::pair<int, Pointer> pair;
    std::optional<Pointer> optional;
    std::unique_ptr<Part> boxed;
    MOAT_EDGES(plain, fixed, parts, nested, values, keys, sorted, hashed, pair, optional, boxed);

  public:
    void hold_everywhere(const Pointer &target) {
        plain[1] = fixed[1] = values["path"] = pair.second = target;
        parts.push_back({target});
        nested.push_back({target, nullptr, target});
        keys[target] = 1;
        sorted.insert(target);
        hashed.insert(target);
        optional = target;
        boxed = std::make_unique<Part>(Part{target});
    }
};

struct Padding {
    virtual ~Padding() = default;
    long bytes = 0;
};

struct alignas(128) Derived : Padding, Node {
    moat::ptr<const Node> extra;
    MOAT_EDGES(static_cast<Node &>(*this), extra);
};

struct Heir : Node {};

struct Opaque {
    moat::ptr<Node> hidden;
};

struct Refusing {
    moat::ptr<Node> held;
    MOAT_EDGES(held);

    explicit Refusing(moat::ptr<Node> node) : held(std::move(node)) {
        throw std::runtime_error("refused");
    }
};

moat::ptr<Node> make_loop(moat::collector &collector) {
    auto node = collector.make<Node>();
    node->next = node;
    return node;
}

// A queue takes turns: its first third goes to its end. Whole vectors are swapped, so no ptr moves,
// and a search that is spread over the turns may see a closed ring.
void rotate_between_slices(moat::collector &collector, uint64_t random, bool touches) {
    constexpr size_t third = 1000;
    std::vector<moat::ptr<Node>> held{collector.make<Node>()};
    std::deque<Node *> ends;
    Node *last = held[0].get();
    for (size_t made = 1; made < 3 * third; made++) {
        if (made % third == 0) {
            ends.push_back(last);
        }
        last->children.push_back(collector.make<Node>());
        last = last->children[0].get();
    }
    for (size_t slice = 0; slice < 15 * third; slice++) {
        if (next_random(&random) % 100 == 0) {
            last->children.swap(held);
            if (touches) {
                moat::ptr_to(last);
            }
            ends.push_back(last);
            last = ends.front();
            ends.pop_front();
            held.swap(last->children);
        }
        collector.step(shortest);
        REQUIRE(held.size() == 1 && collector.count() == 3 * third);
    }
}

} // namespace

MOAT_SCENARIO(every_kind_of_member_is_followed_and_unlinked) {
    moat::collector collector;
    auto shapes = collector.make<Shapes>();
    shapes->hold_everywhere(shapes);
    REQUIRE(collector.collect() && collector.count() == 1);
    shapes.reset();
    REQUIRE(collector.collect() && collector.count() == 0);
}

MOAT_SCENARIO(a_pointer_to_a_base_or_a_member_holds_the_whole_object) {
    moat::collector collector;
    auto derived = collector.make<Derived>();
    REQUIRE(is_aligned(derived.get(), 128));
    derived->next = derived;
    derived->extra = moat::ptr_to<Node>(derived.get());
    REQUIRE(derived->extra == derived && derived != nullptr);
    moat::ptr<long> member(derived, &derived->bytes);
    moat::ptr<Node> heir = collector.make<Heir>();
    heir->next = heir;
    derived = nullptr;
    heir = nullptr;
    REQUIRE(collector.collect() && collector.count() == 1 && *member == 0);
    member.reset();
    REQUIRE(collector.collect() && collector.count() == 0);
}

MOAT_SCENARIO(a_class_without_edges_keeps_what_it_holds) {
    moat::collector collector;
    auto text = collector.make<const std::string>(100, 'x');
    auto opaque = collector.make<Opaque>();
    opaque->hidden = make_loop(collector);
    REQUIRE(collector.collect() && opaque->hidden->next && text->size() == 100);
    opaque.reset();
    REQUIRE(collector.collect() && collector.count() == 1);
}

MOAT_SCENARIO(a_cycle_that_is_closed_by_a_move_is_found) {
    moat::collector collector;
    auto single = collector.make<Node>();
    std::vector<moat::ptr<Node>> several{collector.make<Node>()};
    Node *plain = single.get();
    REQUIRE(collector.collect());
    plain->next = std::move(single);
    several[0]->children.swap(several);
    REQUIRE(collector.collect() && collector.count() == 0);
}

MOAT_SCENARIO(containers_may_move_through_plain_pointers_between_slices) {
    for (uint64_t seed = 1; seed <= 60; seed++) {
        moat::collector collector;
        rotate_between_slices(collector, seed, false);
    }
}

MOAT_SCENARIO(a_pointer_to_the_holder_is_touch_enough_for_a_moved_container) {
    for (uint64_t seed = 1; seed <= 20; seed++) {
        moat::collector collector(MOAT_TRUST_TOUCHES);
        rotate_between_slices(collector, seed, true);
    }
}

// The same turns, but each moves one ptr, and nothing is touched by hand.
MOAT_SCENARIO(a_pointer_that_moves_touches_its_target) {
    constexpr size_t length = 6;
    for (uint64_t seed = 1; seed <= 300; seed++) {
        moat::collector collector(MOAT_TRUST_TOUCHES);
        moat::ptr<Node> held = collector.make<Node>();
        Node *nodes[length] = {held.get()};
        for (size_t made = 1; made < length; made++) {
            nodes[made] = (nodes[made - 1]->next = collector.make<Node>()).get();
        }
        uint64_t random = seed;
        size_t last = length - 1;
        for (size_t slice = 0; slice < 100; slice++) {
            for (bool turns = next_random(&random) % 8 == 0; turns; turns = last % 3 != 2) {
                nodes[last]->next = std::move(held);
                last = (last + 1) % length;
                held = std::move(nodes[last]->next);
            }
            collector.step(shortest);
            REQUIRE(held && collector.count() == length);
        }
    }
}

MOAT_SCENARIO(a_long_chain_ends_without_recursion) {
    moat::collector collector;
    moat::ptr<Node> head;
    for (size_t made = 0; made < 500000; made++) {
        auto node = collector.make<Node>();
        node->next = std::move(head);
        head = std::move(node);
    }
    head = head->next;
    head = std::move(head->next);
    REQUIRE_EQUAL(collector.count(), 499998);
    head.reset();
    REQUIRE_EQUAL(collector.count(), 0);
}

MOAT_SCENARIO(destructors_may_allocate_collect_and_keep_things) {
    moat::collector collector;
    moat::ptr<Node> kept;
    auto last_words = [&](Node &node) {
        REQUIRE(!moat::ptr_to(&node) && !collector.collect());
        make_loop(collector);
        kept = node.next;
    };
    auto parent = collector.make<Node>();
    parent->next = collector.make<Node>();
    parent->last_words = last_words;
    parent.reset();
    REQUIRE(kept && collector.collect() && collector.count() == 1);

    make_loop(collector)->last_words = last_words;
    REQUIRE(collector.collect() && !kept && collector.count() == 0);
}

MOAT_SCENARIO(a_constructor_may_throw) {
    moat::collector collector;
    try {
        collector.make<Refusing>(collector.make<Node>());
    } catch (const std::runtime_error &) {
        REQUIRE_EQUAL(collector.count(), 0);
        return;
    }
    REQUIRE(false);
}

MOAT_SCENARIO(a_destructor_that_throws_ends_the_program) {
    struct Throwing {
        // NOLINTNEXTLINE(bugprone-exception-escape): that is the test
        ~Throwing() noexcept(false) {
            throw std::runtime_error("late");
        }
    };
    int status = run_in_child([] {
        std::set_terminate([] { _exit(3); });
        try {
            moat::collector().make<Throwing>();
        } catch (...) {
            _exit(4);
        }
    });
    REQUIRE_EQUAL(status, 3);
}

MOAT_SCENARIO(pointers_may_outlive_their_collector) {
    moat::ptr<Node> survivor;
    size_t ended = 0;
    {
        moat::collector collector;
        survivor = collector.make<Node>();
        survivor->last_words = make_loop(collector)->last_words = [&](Node &) { ended++; };
    }
    REQUIRE_EQUAL(ended, 1);
    survivor.reset();
    REQUIRE_EQUAL(ended, 2);
}

MOAT_SCENARIO(a_drawing_names_the_class) {
    moat::collector collector;
    auto pair = collector.make<std::pair<int, char>>();
    int file = memfd_create("drawing", 0);
    collector.write_dot(file);
    char text[200] = {};
    REQUIRE(pread(file, text, sizeof text - 1, 0) > 0);
    REQUIRE(std::strstr(text, "[label=\"std::pair<int, char>\\ncount 1\"") != nullptr);
}
