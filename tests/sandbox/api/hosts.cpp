// Sandboxes in hosts that have threads, forks, pools, signal handlers and filters of their own.
#include "fixture.hpp"

#include <csetjmp>
#include <csignal>
#include <filesystem>
#include <future>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <thread>

namespace {

struct hosts : on_back_end {};
RUN_ON(hosts, "wasm", "process");

moat::sandbox_options with_time_limit(std::chrono::nanoseconds limit) {
    moat::sandbox_options options;
    options.time_limit = limit;
    return options;
}

template <class Action> void in_threads(int count, Action action) {
    std::vector<std::future<void>> threads(count);
    for (std::future<void> &each : threads) {
        each = std::async(std::launch::async, action);
    }
    for (std::future<void> &each : threads) {
        each.get();
    }
}

TEST_P(hosts, threads_that_block_all_signals_have_their_own_crashes_and_deadlines) {
    in_threads(4, [] {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, nullptr);
        subject own = start(GetParam());
        for (int round = 0; round < 10; round++) {
            EXPECT_FAILS(crashed, "", own->write_to(8, 1));
            own.reset();
        }
        own.set_deadline(std::chrono::steady_clock::now() + 200ms);
        EXPECT_FAILS(deadline, "", own->loop_forever());
    });
}

TEST_P(hosts, a_sandbox_outlives_the_thread_that_made_it) {
    box = std::async(std::launch::async, [] { return start(GetParam()); }).get();
    EXPECT_EQ(plain(box->add(1, 2)), 3);
}

TEST_P(hosts, a_second_thread_is_turned_away_during_a_call) {
    const moat::callback meanwhile(box, [&](auto) {
        in_threads(1, [&] { EXPECT_FAILS(misuse, "two threads", box->add(1, 1)); });
        return 1;
    });
    EXPECT_EQ(plain(box->apply(meanwhile, 0)), 2);
}

TEST_P(hosts, a_time_limit_is_for_each_call_and_never_disturbs_the_host) {
    box = start(GetParam(), with_time_limit(500ms));
    const moat::callback sleeper(box, [](auto) {
        EXPECT_EQ(usleep(550000), 0);
        return 0;
    });
    box->keep(sleeper);
    EXPECT_EQ(usleep(550000), 0);
    EXPECT_FAILS(deadline, "passed its deadline", box->call_kept(0));
    EXPECT_EQ(usleep(5000), 0);
}

TEST_P(hosts, a_deadline_that_passed_between_calls_leaves_the_sandbox_whole) {
    box->count_up();
    box.set_deadline(std::chrono::steady_clock::now());
    EXPECT_FAILS(deadline, "before the call", box->count_up());
    box.set_deadline(std::chrono::steady_clock::time_point::max());
    EXPECT_EQ(plain(box->count_up()), 2);
}

TEST_P(hosts, limits_that_make_no_sense_are_refused) {
    moat::sandbox_options options;
    options.memory_limit = 100;
    EXPECT_FAILS(misuse, "memory_limit", start(GetParam(), options));
    EXPECT_FAILS(misuse, "time_limit", start(GetParam(), with_time_limit(-1s)));
}

TEST_P(hosts, the_librarys_heap_keeps_contents_and_joins_what_is_freed) {
    moat::sandbox_options options;
    options.memory_limit = 16 << 20;
    box = start(GetParam(), options);
    for (std::uint32_t seed = 0; seed < 5; seed++) {
        EXPECT_EQ(plain(box->churn_heap(seed, 20000)), 0) << seed;
    }
    box->take_memory(GetParam() == "wasm" ? 8 << 20 : (16 << 20) - 4096).non_null();
}

TEST_P(hosts, a_forked_worker_does_not_disturb_its_parents_sandbox) {
    box.set_deadline(std::chrono::steady_clock::now() + 1h); // so that this thread has a timer
    const auto text = box.copy_string("parent");
    box->count_up();
    const auto worker = [&] {
        if (GetParam() == "wasm") {
            EXPECT_EQ(plain(box->count_up()), 2);
        } else {
            EXPECT_FALSE(box.is_usable());
            EXPECT_FAILS(misuse, "forked", box->count_up());
            EXPECT_FAILS(misuse, "forked", text.verify(any_value));
        }
        box.reset();
        EXPECT_EQ(plain(box->count_up()), 1);
        box.set_deadline(std::chrono::steady_clock::now() + 200ms);
        EXPECT_FAILS(deadline, "passed its", box->loop_forever());
    };
    EXPECT_EQ(status_of_fork(worker), 0);
    EXPECT_EQ(plain(box->count_up()), 2);
}

template <class BackEnd> bool next_request_finds_secret(std::size_t bytes) {
    const moat::sandbox_pool<subject_library, BackEnd> pool;
    std::uint64_t offset = 0;
    const auto window = [](const subject &box) { return moat::detail::inside::of(box)->memory; };
    {
        const auto box = pool.take();
        const auto secret = box.copy_string(std::string(bytes, ' ') + "the last request").release();
        offset = moat::detail::address_of(secret) - window(box).first;
        box->count_up();
    }
    const auto box = pool.take();
    const bool has_count = plain(box->count_up()) != 1;
    if constexpr (!std::is_same_v<BackEnd, moat::none>) {
        box->take_memory(2 * bytes);
    }
    const auto there =
        box->pointer_to(window(box).first + offset + bytes).span(16).verify(any_value);
    return has_count || std::string(there.begin(), there.end()) == "the last request";
}

TEST(pool, hands_out_sandboxes_with_nothing_of_the_last_request) {
    for (const std::size_t bytes : {1000, 5 << 20}) {
        EXPECT_FALSE(next_request_finds_secret<moat::wasm>(bytes));
        EXPECT_FALSE(next_request_finds_secret<moat::process>(bytes));
    }
    EXPECT_TRUE(next_request_finds_secret<moat::none>(1000));
}

template <class BackEnd> void share_pool_between_threads_and_forks() {
    const moat::sandbox_pool<subject_library, BackEnd> pool({}, 2);
    const auto serve_requests = [&] {
        for (int request = 0; request < 20; request++) {
            const auto box = pool.take();
            EXPECT_EQ(plain(box->count_up()), 1);
            if (request % 3 == 0) {
                EXPECT_FAILS(crashed, "", box->write_to(8, 1));
            }
        }
    };
    auto threads = std::async(std::launch::async, [&] { in_threads(4, serve_requests); });
    for (int worker = 0; worker < 4; worker++) {
        EXPECT_EQ(status_of_fork(serve_requests), 0);
    }
    threads.get();
}

TEST(pool, is_shared_by_threads_and_forks) {
    share_pool_between_threads_and_forks<moat::wasm>();
    share_pool_between_threads_and_forks<moat::process>();
}

sigjmp_buf after_fault;

bool own_fault_reaches_own_handler() {
    if (sigsetjmp(after_fault, 1) == 0) {
        start("none")->write_to(8, 1);
        return false;
    }
    return true;
}

TEST(wasm, passes_the_hosts_own_faults_on) {
    const auto with_handler = [] {
        for (int round = 0; round < 2; round++) {
            std::signal(SIGSEGV, [](int) { siglongjmp(after_fault, 1); });
            EXPECT_FAILS(crashed, "", start("wasm")->write_to(8, 1));
            EXPECT_TRUE(own_fault_reaches_own_handler());
        }
    };
    EXPECT_EQ(status_of_fork(with_handler), 0);

    const int status = status_of_fork([] {
        prctl(PR_SET_DUMPABLE, 0);
        const subject box = start("wasm");
        const moat::callback faulty(box, [] { start("none")->write_to(8, 1); });
        box->jump_from_depth(0, faulty);
    });
    EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}

TEST(child, answers_however_it_waits) {
    for (const auto way : {moat::waiting::adaptive, moat::waiting::spin, moat::waiting::sleep}) {
        moat::sandbox_options options;
        options.waiting = way;
        const subject box = start("process", options);
        for (int count = 1; count <= 300; count++) {
            ASSERT_EQ(plain(box->count_up()), count);
            usleep(count % 100 == 0 ? 20000 : count % 2 * count);
        }
    }
}

TEST(child, has_the_environment_and_the_program_that_it_is_given) {
    moat::sandbox_options options;
    options.environment = {"GIVEN=1"};
    options.program = SUBJECT_GUEST;
    const subject box = start("process", options);
    EXPECT_TRUE(plain(box->read_variable(box.copy_string("GIVEN"))));
    options.program = "/no/such/program";
    EXPECT_FAILS(cannot_start, "/no/such/program: No such file", start("process", options));
    options.program = __FILE__;
    EXPECT_FAILS(cannot_start, "Permission denied", start("process", options));
    options.program = "/bin/false";
    EXPECT_FAILS(cannot_start, "exited with status 1", start("process", options));
}

TEST(child, that_is_killed_from_outside_is_an_error) {
    const subject box = start("process");
    kill(plain(box->own_process()), SIGKILL);
    EXPECT_FAILS(crashed, "SIGKILL", box->loop_forever());
}

TEST(child, leaves_no_descriptor_or_zombie_behind) {
    const auto count_descriptors = [] {
        const std::filesystem::directory_iterator all("/proc/self/fd");
        return std::distance(begin(all), end(all));
    };
    start("process");
    const auto before = count_descriptors();
    const pid_t process = plain(start("process")->own_process());
    EXPECT_EQ(count_descriptors(), before);
    EXPECT_FALSE(std::filesystem::exists("/proc/" + std::to_string(process)));
}

TEST(child, starts_in_a_daemon_that_has_closed_every_descriptor) {
    start("process");
    const auto daemon = [] {
        syscall(SYS_close_range, 0, ~0U, 0);
        std::signal(SIGCHLD, SIG_IGN);
        subject box = start("process");
        EXPECT_FAILS(crashed, "", box->exit_with(0));
        box.reset();
        EXPECT_EQ(plain(box->add(1, 2)), 3);
    };
    EXPECT_EQ(status_of_fork(daemon), 0);
}

// The host's worker lives on, and the child does what it can to stay.
TEST(child, dies_with_its_host) {
    const auto observer = [] {
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        int ends[2];
        ASSERT_EQ(pipe(ends), 0);
        status_of_fork([&] {
            const subject box = start("process");
            pid_t both[] = {plain(box->own_process()), 0};
            box->cut_lifeline();
            box->answer_and_keep_changing(box.make<std::uint32_t>().release(), 0, 1);
            both[1] = fork();
            if (both[1] == 0) {
                pause();
            }
            EXPECT_EQ(write(ends[1], both, sizeof both), sizeof both);
            raise(SIGKILL);
        });
        pid_t both[2];
        ASSERT_EQ(read(ends[0], both, sizeof both), sizeof both);
        int status = 0;
        EXPECT_EQ(waitpid(both[0], &status, 0), both[0]);
        EXPECT_EQ(WTERMSIG(status), SIGKILL);
        kill(both[1], SIGKILL);
        waitpid(both[1], nullptr, 0);
    };
    EXPECT_EQ(status_of_fork(observer), 0);
}

// As on a kernel that lacks it.
void take_away(unsigned system_call, unsigned first_argument) {
    sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, system_call, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, first_argument, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const sock_fprog filter = {std::size(steps), steps};
    ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
}

TEST(child, refuses_to_start_if_it_cannot_be_confined) {
    const auto without_landlock = [] {
        take_away(SYS_landlock_create_ruleset, 0);
        EXPECT_FAILS(cannot_start, "cannot use Landlock", start("process"));
    };
    const auto without_seccomp = [] {
        take_away(SYS_prctl, PR_SET_SECCOMP);
        EXPECT_FAILS(cannot_start, "cannot install a seccomp filter", start("process"));
    };
    EXPECT_EQ(status_of_fork(without_landlock), 0);
    EXPECT_EQ(status_of_fork(without_seccomp), 0);
}

TEST(lease, that_was_moved_from_reaches_no_sandbox) {
    const moat::sandbox_pool<subject_library, moat::wasm> pool;
    auto first = pool.take();
    const auto second = std::move(first);
    // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
    EXPECT_FAILS(misuse, "moved from", first->add(1, 1));
}

TEST(wasm, keeps_time_in_an_exit_handler) {
    EXPECT_EQ(status_of_fork([] {
                  moat::sandbox_options options;
                  options.time_limit = 10s;
                  static const subject box = start("wasm", options);
                  std::atexit([] { _exit(plain(box->add(1, 1)) - 2); });
                  std::exit(1);
              }),
              0);
}

TEST(wasm, refuses_to_start_once_it_cannot_stay_in_front_of_the_hosts_handlers) {
    EXPECT_EQ(status_of_fork([] {
                  const auto replace_often = [] {
                      for (int round = 0; round < 20; round++) {
                          std::signal(SIGSEGV, _exit);
                          const subject box = start("wasm");
                          EXPECT_FAILS(crashed, "", box->write_to(UINT32_MAX - 8, 1));
                      }
                  };
                  EXPECT_FAILS(cannot_start, "SIGSEGV", replace_often());
              }),
              0);
}

TEST(process, can_be_reset_after_a_fork_that_met_a_call) {
    subject box = start("process");
    int status = -1;
    const moat::callback forker(box, [&](auto value) {
        std::thread([&] {
            status = status_of_fork([&] {
                box.reset();
                EXPECT_EQ(plain(box->add(1, 1)), 2);
            });
        }).join();
        return value;
    });
    box->apply(forker, 1);
    EXPECT_EQ(status, 0);
}

} // namespace
