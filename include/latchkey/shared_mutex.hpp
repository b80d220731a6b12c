#pragma once

namespace latchkey {

class SharedMutex {};

} // namespace latchkey
