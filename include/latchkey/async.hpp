#pragma once

namespace latchkey {} // namespace latchkey
