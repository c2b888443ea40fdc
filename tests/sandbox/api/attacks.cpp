// The hostile library cannot harm its host. Under moat::none, which has no defence, it does.
#include "fixture.hpp"

#include "../../../sandbox/guest/process/mailbox.h"

#include <filesystem>
#include <fstream>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>

namespace {

struct attacks : on_back_end {
    // The host lives on, and the sandbox says why it is of no use until it is reset.
    template <class Action> void expect_stop(failure kind, const std::string &text, Action action) {
        EXPECT_TRUE(fails(kind, text, action));
        EXPECT_FALSE(box.is_usable());
        EXPECT_TRUE(fails(kind, "needs reset()", [&] { box->add(1, 1); }));
        box.reset();
        EXPECT_EQ(plain(box->add(1, 1)), 2);
    }

    std::string choose(const char *under_wasm, const char *under_process) const {
        return GetParam() == "wasm" ? under_wasm : under_process;
    }

    void limit_time() {
        box.set_deadline(std::chrono::steady_clock::now() + 200ms);
    }
};
RUN_ON(attacks, "wasm", "process");

#define EXPECT_STOP(kind, text, ...) expect_stop(failure::kind, text, [&] { __VA_ARGS__; })

template <class Action> int signal_without_defence(Action action) {
    const int status = status_of_fork([&] {
        prctl(PR_SET_DUMPABLE, 0);
        action(start("none"));
    });
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

TEST_P(attacks, a_write_to_the_hosts_address_does_not_arrive) {
    static volatile int secret;
    const auto address = reinterpret_cast<std::uintptr_t>(&secret);
    secret = 1;
    (void)fails(failure::crashed, "", [&] { box->write_to(address, 2); }); // or it hit itself
    EXPECT_EQ(secret, 1);
    start("none")->write_to(address, 2);
    EXPECT_EQ(secret, 2);
}

TEST_P(attacks, a_pointer_to_the_hosts_memory_is_not_followed) {
    static char secret[] = "secret";
    const auto address = reinterpret_cast<std::uintptr_t>(secret);
    std::string read;
    (void)fails(failure::bad_pointer, "",
                [&] { read = box->pointer_to(address).verify_string(9, any_value); });
    (void)fails(failure::bad_pointer, "", [&] { *box->pointer_to(address) = 'S'; });
    EXPECT_NE(read, "secret");
    EXPECT_EQ(start("none")->pointer_to(address).verify_string(9, any_value), "secret");
}

TEST_P(attacks, wild_pointers_and_lengths_are_errors) {
    const auto inside = box.make<std::uint32_t>(4);
    const tainted<std::uint32_t *> pointer = inside;
    for (const std::size_t count :
         {SIZE_MAX, SIZE_MAX / 4 + 2, SIZE_MAX / 8, std::size_t{1} << 30}) {
        EXPECT_FAILS(bad_pointer, "", pointer.span(count).verify(any_value));
        EXPECT_FAILS(bad_pointer, "", pointer[box->same_number(count)] = 1);
    }
    for (const std::uint64_t address : {1UL, 4000UL, 0xfffffffcUL, UINT64_MAX}) {
        EXPECT_FAILS(bad_pointer, "", plain(box->pointer_to(address).cast<record>()->weight));
        EXPECT_FAILS(bad_pointer, "do not lie",
                     box->pointer_to(address).verify_string(9, any_value));
    }
    EXPECT_TRUE(box.is_usable());
}

TEST_P(attacks, no_access_passes_the_end_of_the_memory) {
    moat::sandbox_options small;
    small.memory_limit = 1 << 20;
    box = start(GetParam(), small);
    const moat::detail::window &memory = moat::detail::inside::of(box)->memory;
    const auto last = box->pointer_to(memory.first + memory.size - 8);
    box->fill_from(last, 8);
    EXPECT_EQ(last.span(8).verify(any_value), std::vector<char>(8, 'x'));
    EXPECT_FAILS(bad_pointer, "do not lie", last.span(1 << 20).verify(any_value));
    if (GetParam() == "wasm") { // a child may have one of its own libraries there
        EXPECT_FAILS(bad_pointer, "do not lie", last.span(9).verify(any_value));
        EXPECT_FAILS(bad_pointer, "do not lie", last.verify_string(100, any_value));
    }
}

TEST_P(attacks, crashes_come_back_as_errors) {
    const std::string wild = choose("outside its memory", "SIGSEGV");
    EXPECT_STOP(crashed, wild, box->write_to(8, 1));
    EXPECT_STOP(crashed, wild, box->fill_from(box.make<char>(), UINT64_MAX));
    EXPECT_STOP(crashed, choose("stack overflowed", "SIGSEGV"), box->recurse_forever(0));
    EXPECT_STOP(crashed, choose("abort", "SIGABRT, after it printed: bad  [2Jinput"),
                box->complain_and_abort());
    EXPECT_STOP(crashed, choose("exit", "exited with status 3"), box->exit_with(3));
#ifdef __x86_64__
    EXPECT_STOP(crashed, choose("divided by zero", "SIGFPE"), box->divide(1, 0));
#endif
    EXPECT_EQ(signal_without_defence([](const subject &open) { open->write_to(8, 1); }), SIGSEGV);
    EXPECT_EQ(signal_without_defence([](const subject &open) { open->recurse_forever(0); }),
              SIGSEGV);
}

TEST_P(attacks, endless_loops_end_at_the_deadline) {
    const moat::callback nothing(box, [](auto) { return 0; });
    EXPECT_STOP(deadline, "passed its deadline", limit_time(), box->loop_forever());
    EXPECT_STOP(deadline, "passed its deadline", limit_time(), box->fill_forever());
    EXPECT_STOP(deadline, "passed its deadline", box->keep(nothing), limit_time(),
                box->call_forever(nothing));
    EXPECT_EQ(signal_without_defence([](subject open) {
                  open.set_deadline(std::chrono::steady_clock::now() + 100ms);
                  ualarm(300000, 0);
                  open->loop_forever();
              }),
              SIGALRM);
}

TEST_P(attacks, the_memory_limit_holds) {
    EXPECT_STOP(memory_limit, "268435456 bytes", box->allocate_forever());
    EXPECT_STOP(memory_limit, "memory limit", box->take_memory(300 << 20));
    const subject open = start("none");
    open.free(open->take_memory(300 << 20).non_null());
}

TEST_P(attacks, a_callback_that_has_left_its_scope_is_not_run) {
    int calls = 0;
    {
        const moat::callback brief(box, [&](auto) { return ++calls; });
        box->keep(brief);
        EXPECT_EQ(plain(box->call_kept(0)), 1);
    }
    EXPECT_STOP(crashed, "not registered", box->call_kept(0));
    EXPECT_EQ(calls, 1);
}

TEST_P(attacks, a_forged_callback_is_not_run) {
    const moat::callback nothing(box, [](auto) { return 0; });
    if (GetParam() == "wasm") {
        EXPECT_STOP(crashed, "not registered", box->call_neighbour_of(nothing, 1));
        EXPECT_STOP(crashed, "not a function of that type",
                    box->call_neighbour_of(nothing, 100000));
    } else {
        EXPECT_STOP(crashed, "not registered", box->forge_message(MESSAGE_CALLBACK, 1));
        EXPECT_STOP(crashed, "not registered", box->forge_message(MESSAGE_CALLBACK, UINT32_MAX));
    }
}

TEST_P(attacks, callbacks_cannot_exhaust_the_hosts_stack) {
    const moat::callback again(box, [&](auto value) { return box->call_kept(value); });
    EXPECT_STOP(crashed, "32 deep", box->keep(again), box->call_kept(0));
}

TEST_P(attacks, longjmp_does_not_cross_the_hosts_frames) {
    const moat::callback jumper(box, [&] { box->jump_out(); });
    EXPECT_STOP(crashed, "longjmp", box->wait_for_jump(jumper));
}

TEST_P(attacks, a_library_does_not_go_on_after_a_crash_that_a_callback_caught) {
    const moat::callback careless(box, [&](auto) {
        EXPECT_FAILS(crashed, "", box->write_to(8, 1));
        return 0;
    });
    EXPECT_STOP(crashed, "earlier", box->call_forever(careless));
}

TEST_P(attacks, a_value_cannot_change_between_its_check_and_its_use) {
    const auto value = box.make<int>();
    *value = 1;
    const auto check_while_it_changes = [&](const auto &copy) {
        box->fill_from(value.cast<char>(), 4);
        return copy == std::vector<int>{1};
    };
    EXPECT_EQ(value.span(1).verify(check_while_it_changes), std::vector<int>{1});

    *value = 1;
    const int *shared = moat::unsafe_untaint(value);
    EXPECT_TRUE(check_while_it_changes(std::vector<int>{*shared}));
    EXPECT_NE(*shared, 1);
}

// What the test owns, and the library is to get at.
struct belongings {
    belongings() {
        std::filesystem::create_directory(folder);
        std::ofstream(folder / "secret") << "secret";
        sockaddr_un address = {AF_UNIX, {}};
        (folder / "socket").string().copy(address.sun_path, sizeof address.sun_path - 1);
        EXPECT_EQ(bind(listener, reinterpret_cast<sockaddr *>(&address), sizeof address), 0);
        EXPECT_EQ(listen(listener, 4), 0);
        EXPECT_EQ(pipe(ends), 0);
        setenv("SECRET", "secret", 1);
    }
    belongings(const belongings &) = delete;
    ~belongings() {
        std::filesystem::remove_all(folder);
        close(listener);
        close(ends[0]);
        close(ends[1]);
    }

    std::vector<int> reached_by(const subject &box) const {
        const auto path = [&](const char *name) {
            return box.copy_string((folder / name).string());
        };
        return {plain(box->read_file(path("secret"))),
                plain(box->create_file(path("new"))),
                plain(box->connect_to(path("socket"))),
                plain(box->write_descriptor(ends[1])),
                plain(box->read_variable(box.copy_string("SECRET"))),
                plain(box->signal_process(getpid())),
                plain(box->start_process()),
                plain(box->map_memory())};
    }

    std::filesystem::path folder = "/tmp/moat-sandbox-" + std::to_string(getpid());
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    int ends[2] = {};
};

TEST_P(attacks, files_sockets_descriptors_and_secrets_are_out_of_reach) {
    const belongings own;
    EXPECT_EQ(own.reached_by(start(GetParam())), std::vector<int>(8, 0));
    EXPECT_FALSE(std::filesystem::exists(own.folder / "new"));
    EXPECT_EQ(own.reached_by(start("none")), std::vector<int>(8, 1));
}

TEST(child, that_keeps_changing_a_value_never_gets_a_bad_one_past_a_validator) {
    const subject box = start("process");
    const auto value = box.make<std::uint32_t>().release();
    box->answer_and_keep_changing(value, 1, 1000);
    int accepted = 0;
    int refused = 0;
    while (accepted < 10 || refused < 10) {
        try {
            ASSERT_LE(
                (*value).verify([](std::uint32_t copy) { return usleep(10) == 0 && copy <= 1; }),
                1U);
            accepted++;
        } catch (const moat::sandbox_error &) {
            refused++;
        }
    }
}

TEST(child, that_sends_nonsense_is_stopped) {
    EXPECT_FAILS(crashed, "no sense", start("process")->forge_message(MESSAGE_READY, 0));
    EXPECT_FAILS(crashed, "wrong call", start("process")->forge_message(MESSAGE_RESULT, 1));
}

TEST(child, cannot_call_back_in_the_middle_of_a_copy) {
    const subject box = start("process");
    const moat::callback reader(box, [](auto value) {
        ADD_FAILURE();
        return value;
    });
    box->keep(reader);
    char copy[] = "old";
    EXPECT_FAILS(crashed, "",
                 box->answer_from_now_on(0, 1).span(3).verify_into(copy, 3, any_value));
    EXPECT_STREQ(copy, "");
}

TEST(child, has_one_time_limit_for_a_whole_string) {
    moat::sandbox_options options;
    options.time_limit = 1s;
    EXPECT_FAILS(
        deadline, "",
        start("process", options)->answer_from_now_on(50, 0).verify_string(100, any_value));
}

TEST(child, has_one_grace_for_all_frees) {
    subject box = start("process");
    std::vector<moat::owned<char>> pieces(10);
    std::generate(pieces.begin(), pieces.end(), [&] { return box.make<char>(); });
    box->answer_from_now_on(60, 0);
    box.set_deadline(std::chrono::steady_clock::now());
    pieces.clear();
    EXPECT_FALSE(box.is_usable());
}

TEST(child, cannot_use_up_the_quota_of_signals) {
    EXPECT_EQ(plain(start("process")->queue_signals()), 0);
    EXPECT_EQ(status_of_fork([] { EXPECT_EQ(plain(start("none")->queue_signals()), 1); }), 0);
}

TEST_P(attacks, calls_from_a_callback_keep_the_outer_deadline) {
    const moat::callback endless(box, [&](auto value) {
        while (plain(box->add(1, 1)) == 2) {
        }
        return value;
    });
    limit_time();
    EXPECT_STOP(deadline, "deadline", box->apply(endless, 1));
}

TEST(child, that_scribbles_on_the_mailbox_gives_only_errors_and_wrong_numbers) {
    for (std::uint32_t seed = 0; seed < 40; seed++) {
        subject box = start("process");
        const moat::callback reader(box, [](auto value) { return value; });
        box->keep(reader);
        box.set_deadline(std::chrono::steady_clock::now() + 50ms);
        const auto use_until_it_fails = [&] {
            box->scribble_on_mailbox(seed);
            for (;;) {
                box->constant_text().verify_string(100, any_value);
                box.make<int>(10).verify(any_value);
            }
        };
        EXPECT_THROW(use_until_it_fails(), moat::sandbox_error);
    }
}

} // namespace
