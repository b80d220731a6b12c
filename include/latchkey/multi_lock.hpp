#pragma once

namespace latchkey {

class MultiLock {};

} // namespace latchkey
