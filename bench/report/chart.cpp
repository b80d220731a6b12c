// A panel of bars for each workload, in two columns. It has a background of its own, so that it
// reads the same on a light page and on a dark one.

#include "report.hpp"

#include <algorithm>
#include <array>

namespace bench {
namespace {

constexpr int margin = 20;
constexpr int panel_width = 460;
constexpr int line_height = 19;
constexpr int bar_start = 120;
constexpr double longest_bar = 170;

std::string svg_text(int x, int y, std::string_view style, std::string_view content) {
    return fmt::format("<text x='{}' y='{}' class='{}'>{}</text>\n", x, y, style, content);
}

std::string with_thousands(double value) {
    std::string digits = fmt::format("{:.0f}", value);
    for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) {
        digits.insert(digits.begin() + at, ',');
    }
    return digits;
}

/// The best driver of each library, ours first and then the fastest.
std::vector<const Series*> choose_bars(const Comparison& comparison) {
    std::vector<const Series*> bars;
    for (const Series& series : comparison.contenders) {
        if (&series == comparison.best_of(series.driver.library()) &&
            series.driver.name != "confirmed") {
            bars.push_back(&series);
        }
    }
    std::ranges::sort(bars, std::greater{}, [&](const Series* series) {
        return std::pair{series->driver.name == "latchkey", comparison.speed(*series)};
    });
    return bars;
}

/// Moves `y` past it.
std::string draw_panel(const Comparison& comparison, int x, int& y) {
    const auto value = [&](const Series* series) {
        return comparison.has_rate() ? series->median().rate : series->median().p50_wait.count();
    };
    std::string svg =
        svg_text(x, y += line_height, "title",
                 fmt::format("{} <tspan class='note' dx='4'>{}</tspan>", comparison.workload.name,
                             comparison.has_rate() ? "per second" : "time, so shorter is better"));
    svg += svg_text(x, y += line_height - 3, "note", comparison.workload.description);
    y += 3;
    const std::vector<const Series*> bars = choose_bars(comparison);
    for (const Series* series : bars) {
        const double width = longest_bar * value(series) / value(std::ranges::max(bars, {}, value));
        const bool ours = series->driver.name == "latchkey";
        const Sample typical = series->median();
        svg += svg_text(x, y += line_height, ours ? "ours" : "", series->driver.library());
        svg += fmt::format("<rect x='{}' y='{}' width='{:.1f}' height='13' fill='{}'/>\n",
                           x + bar_start, y - 11, width, ours ? "#0969da" : "#afb8c1");
        svg += svg_text(x + bar_start + static_cast<int>(width) + 6, y, ours ? "ours" : "",
                        fmt::format("{} <tspan class='note' dx='4'>p99 {}</tspan>",
                                    comparison.has_rate() ? with_thousands(typical.rate)
                                                          : format_time(typical.p50_wait),
                                    format_time(typical.p99_wait)));
    }
    for (const Series& series : comparison.contenders) {
        if (series.driver.name == series.driver.library() &&
            !comparison.best_of(series.driver.name)) {
            svg += svg_text(x, y += line_height, "", series.driver.name);
            svg += svg_text(x + bar_start, y, "note", "stalled");
        }
    }
    y += line_height;
    return svg;
}

} // namespace

std::string to_svg(const std::string& method, std::span<const Comparison> comparisons) {
    std::string body;
    std::array bottoms{margin / 2, margin / 2};
    std::size_t column = 0;
    for (const Comparison& comparison : comparisons) {
        if (comparison.setting == comparisons.front().setting) {
            if (column == 0) {
                bottoms.fill(std::ranges::max(bottoms));
            }
            body += draw_panel(comparison, margin + panel_width * static_cast<int>(column),
                               bottoms.at(column));
            column = 1 - column;
        }
    }
    const int y = std::ranges::max(bottoms) + margin / 2;
    body += svg_text(margin, y, "note",
                     fmt::format("{}: {}.", method, comparisons.front().setting.name()));
    body += svg_text(margin, y + line_height, "note",
                     "Each library at its fastest setting. Each panel has its own scale, from "
                     "zero. The baseline is a bare SET NX PX or counter, polled every 1 ms.");
    return fmt::format(
        R"(<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' role='img'>
<title>latchkey beside other libraries of locks over Redis</title>
<style>
text {{ font-family: Helvetica, Arial, sans-serif; font-size: 13px; fill: #1f2328 }}
.title {{ font-size: 15px }}
.title, .ours {{ font-weight: bold }}
.note {{ font-size: 12px; font-weight: normal; fill: #59636e }}
</style>
<rect width='100%' height='100%' rx='8' fill='#fff'/>
{2}</svg>
)",
        2 * (margin + panel_width), y + line_height + margin, body);
}

} // namespace bench
