#include "peer.hpp"

#include "journal.hpp"
#include "testing/child.hpp"
#include "testing/posix.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

namespace bench {
namespace {

using latchkey::testing::Child;
using latchkey::testing::Descriptor;

/// For a process to hear its times, and for our own sleeps to overshoot.
constexpr std::chrono::milliseconds slack{30};
/// After the end of a run, for each 64 threads, until a wait counts as stalled.
constexpr std::chrono::seconds patience{2};
/// For a cold start, or for writing a journal.
constexpr std::chrono::seconds answer_limit{30};

std::int64_t nanoseconds(Clock::duration time) {
    return std::chrono::nanoseconds{time}.count();
}

std::string_view pattern_word(const Workload& workload) {
    switch (workload.pattern) {
    case Pattern::new_names:
        return "new_names";
    case Pattern::latch:
        return "latch";
    case Pattern::barrier:
        return "barrier";
    default:
        return workload.permits > 1 ? "permits" : "one_name";
    }
}

} // namespace

class PeerProcess {
public:
    explicit PeerProcess(std::string_view command)
        : child{split_words(command), {ends_.second.get(), ends_.second.get(), STDERR_FILENO}} {
        ends_.second = {};
    }

    void tell(const std::string& line) const {
        send(ends_.first.get(), line.data(), line.size(), MSG_NOSIGNAL);
    }

    /// Empty if it has not come by then.
    [[nodiscard]] std::string hear(Clock::time_point deadline) const {
        std::string line;
        std::array<char, 65536> buffer{};
        while (!line.ends_with('\n')) {
            pollfd input{.fd = ends_.first.get(), .events = POLLIN, .revents = 0};
            if (Clock::now() > deadline) {
                return {};
            }
            if (poll(&input, 1, 100) == 1) {
                const ssize_t size = read(input.fd, buffer.data(), buffer.size());
                if (size <= 0) {
                    throw std::runtime_error{"its driver ended; ./dev bench --peers builds it"};
                }
                line.append(buffer.data(), static_cast<std::size_t>(size));
            }
        }
        return line;
    }

    /// How long its JVM's compiler threads have run, or been ready to.
    [[nodiscard]] Seconds compiling() const {
        double sum = 0;
        for (const auto& thread :
             std::filesystem::directory_iterator{fmt::format("/proc/{}/task", child.pid())}) {
            std::string name;
            std::getline(std::ifstream{thread.path() / "comm"}, name);
            double running = 0;
            double ready = 0;
            if (name.ends_with("CompilerThre")) {
                std::ifstream{thread.path() / "schedstat"} >> running >> ready;
            }
            sum += running + ready;
        }
        return Seconds{sum / 1e9};
    }

private:
    std::pair<Descriptor, Descriptor> ends_ = latchkey::testing::socket_pair();

public:
    Child child;
};

class Peer::PeerCrew final : public Crew {
public:
    PeerCrew(Peer& peer, const Workload& workload, const Endpoint& server)
        : peer_{peer}, workload_{workload}, server_{server} {}
    PeerCrew(const PeerCrew&) = delete;
    PeerCrew& operator=(const PeerCrew&) = delete;

    ~PeerCrew() override { peer_.signal_all(SIGSTOP); }

    void start(Seconds length) override {
        const std::size_t all = workload_.all_threads();
        const std::size_t each = peer_.driver_.one_process ? all : workload_.threads;
        for (std::size_t first = 0; first < all; first += each) {
            enlist(first, std::min(first + each, all) - 1);
        }
        hear_all(Clock::now());
        compiled_ = compiling();
        const auto start = Clock::now() + slack;
        const auto end = start + std::chrono::ceil<Clock::duration>(length) + slack;
        give_up_ = end + patience * static_cast<int>((workload_.parties() + 63) / 64);
        for (const PeerProcess* member : members_) {
            member->tell(fmt::format("{} {} {}\n", nanoseconds(start.time_since_epoch()),
                                     nanoseconds(end.time_since_epoch()),
                                     nanoseconds(give_up_.time_since_epoch())));
        }
        std::this_thread::sleep_until(start);
    }

    void begin_measuring() override { from_ = Clock::now(); }

    void end_measuring() override {
        to_ = Clock::now();
        compiled_ = compiling() - compiled_;
        for (const PeerProcess* member : members_) {
            bytes_ = std::max(bytes_, resident_bytes(member->child.pid()));
        }
    }

    Outcome finish() override {
        std::vector<Entry> journal;
        for (const std::string& answer : hear_all(give_up_)) {
            std::istringstream words{answer};
            std::string verdict;
            if (words >> verdict; verdict != "done") {
                throw Stalled{};
            }
            std::copy(std::istream_iterator<Entry>{words}, {}, std::back_inserter(journal));
        }
        Outcome outcome = audit(workload_, std::move(journal), from_, to_);
        outcome.client_bytes = bytes_;
        outcome.compiling = compiled_;
        return outcome;
    }

private:
    [[nodiscard]] Seconds compiling() const {
        Seconds mean{};
        for (const PeerProcess* member : members_) {
            mean += member->compiling() / members_.size();
        }
        return mean;
    }

    void enlist(std::size_t first, std::size_t last) {
        if (members_.size() == peer_.processes_.size()) {
            peer_.processes_.push_back(std::make_unique<PeerProcess>(peer_.driver_.command));
        }
        PeerProcess* member = members_.emplace_back(peer_.processes_[members_.size()].get());
        member->child.signal(SIGCONT);
        const bool alone = peer_.unshared_ && workload_.pattern == Pattern::barrier;
        member->tell(fmt::format("{} name{} {} {} {} {} {} {} {} {} {} {}\n",
                                 pattern_word(workload_), peer_.unshared_ ? first : 0, server_.port,
                                 server_.replica_port, first, last, workload_.threads,
                                 alone ? 1 : workload_.parties(), workload_.permits,
                                 nanoseconds(workload_.work), nanoseconds(workload_.settling()),
                                 nanoseconds(workload_.nap)));
    }

    std::vector<std::string> hear_all(Clock::time_point due) {
        std::vector<std::string> answers;
        for (const PeerProcess* member : members_) {
            if (answers.emplace_back(member->hear(due + answer_limit)).empty()) {
                peer_.processes_.clear();
                throw Stalled{};
            }
        }
        return answers;
    }

    Peer& peer_;
    const Workload& workload_;
    const Endpoint& server_;
    std::vector<PeerProcess*> members_;
    Clock::time_point from_;
    Clock::time_point to_;
    Clock::time_point give_up_;
    Seconds compiled_{};
    double bytes_ = 0;
};

Peer::Peer(const Driver& driver, bool unshared) : driver_{driver}, unshared_{unshared} {}

Peer::~Peer() = default;

void Peer::let_compile(Clock::time_point deadline) {
    const auto compiling = [&] {
        Seconds sum{};
        for (const auto& process : processes_) {
            sum += process->compiling();
        }
        return sum;
    };
    signal_all(SIGCONT);
    for (Seconds before{-1}; compiling() - before > slack / 10 && Clock::now() < deadline;) {
        before = compiling();
        std::this_thread::sleep_for(slack);
    }
    signal_all(SIGSTOP);
}

void Peer::signal_all(int number) {
    for (const auto& process : processes_) {
        process->child.signal(number);
    }
}

std::unique_ptr<Crew> Peer::crew(const Workload& workload, const Endpoint& server) {
    return std::make_unique<PeerCrew>(*this, workload, server);
}

} // namespace bench
