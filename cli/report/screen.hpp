#pragma once

#include <termios.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace latchkey::cli::report {

/// The whole of the terminal on standard output, which is as it was once this is destroyed.
class Screen {
public:
    enum class Tone : std::uint8_t { plain, heading, busy, alarm };
    struct Line {
        std::string text;
        Tone tone = Tone::plain;
    };
    struct Size {
        std::size_t rows;
        std::size_t columns;
    };

    [[nodiscard]] static bool is_available();
    [[nodiscard]] static Size size();

    Screen();
    Screen(const Screen&) = delete;
    Screen& operator=(const Screen&) = delete;
    ~Screen();

    /// Whether standard input is a terminal, which then passes on each key at once.
    [[nodiscard]] bool has_keys() const { return modes_.has_value(); }

    /// Leaves out what does not fit.
    void draw(const std::vector<Line>& lines) const;

private:
    std::optional<termios> modes_;
    bool coloured_;
};

} // namespace latchkey::cli::report
