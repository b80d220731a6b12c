#include <string_view>

namespace latchkey::fuzz {
void FUZZ_TARGET(std::string_view input);
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    latchkey::fuzz::FUZZ_TARGET({data, size});
    return 0;
}
