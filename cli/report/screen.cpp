#include "report/screen.hpp"

#include "environment.hpp"
#include "output.hpp"
#include "report/table.hpp"

#include <fmt/format.h>

#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <string_view>
#include <utility>

namespace latchkey::cli::report {
namespace {

// The alternate screen, no cursor and no wrapping; and back.
constexpr std::string_view take_screen = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr std::string_view return_screen = "\x1b[?7h\x1b[?25h\x1b[?1049l";

} // namespace

bool Screen::is_available() {
    return ::isatty(STDOUT_FILENO) == 1 && variable("TERM") != "dumb";
}

Screen::Size Screen::size() {
    winsize window{};
    ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    return {.rows = window.ws_row == 0 ? 24U : window.ws_row,
            .columns = window.ws_col == 0 ? 80U : window.ws_col};
}

Screen::Screen() : coloured_{variable("NO_COLOR").empty()} {
    print(take_screen);
    // In the background the keys and their modes are somebody else's.
    if (termios modes{};
        ::tcgetpgrp(STDIN_FILENO) == ::getpgrp() && ::tcgetattr(STDIN_FILENO, &modes) == 0) {
        modes_ = modes;
        modes.c_lflag &= ~tcflag_t{ICANON | ECHO};
        modes.c_cc[VMIN] = 1;
        ::tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    }
}

Screen::~Screen() {
    if (modes_) {
        ::tcsetattr(STDIN_FILENO, TCSANOW, &*modes_);
    }
    // It fails only if the terminal is gone.
    [[maybe_unused]] const auto written =
        ::write(STDOUT_FILENO, return_screen.data(), return_screen.size());
}

// Each row is overwritten, since clearing the screen first would flicker.
void Screen::draw(const std::vector<Line>& lines) const {
    constexpr auto attributes = std::to_array<std::string_view>({"", "7", "33", "31"});
    const auto [rows, columns] = size();
    std::string frame;
    for (std::size_t row = 0; row < rows; ++row) {
        const Line line = row < lines.size() ? lines[row] : Line{};
        std::string text = clip(line.text, columns);
        text.append(columns - display_width(text), ' ');
        frame += fmt::format("\x1b[{};1H", row + 1);
        frame += coloured_ && line.tone != Tone::plain
                     ? fmt::format("\x1b[{}m{}\x1b[m", attributes.at(std::to_underlying(line.tone)),
                                   text)
                     : text;
    }
    print(frame);
}

} // namespace latchkey::cli::report
