#pragma once

namespace latchkey {

struct PhaserOptions {};
class Phaser {};

} // namespace latchkey
