#pragma once

namespace latchkey {

class Redisson {};

} // namespace latchkey
