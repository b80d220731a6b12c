#pragma once

#include "torture/run/stage.hpp"

namespace latchkey::torture {

/// Records the resources of the worker that is never killed, and the servers' keys.
void read_gauges(Stage& stage);

} // namespace latchkey::torture
