#pragma once

namespace latchkey {

class Election {};

} // namespace latchkey
