#pragma once

#include <latchkey/barrier.hpp>
#include <latchkey/client.hpp>
#include <latchkey/client_options.hpp>
#include <latchkey/cron.hpp>
#include <latchkey/duration.hpp>
#include <latchkey/errors.hpp>
#include <latchkey/latch.hpp>
#include <latchkey/lease.hpp>
#include <latchkey/limits.hpp>
#include <latchkey/mutex.hpp>
#include <latchkey/retry.hpp>
#include <latchkey/semaphore.hpp>
#include <latchkey/text.hpp>
#include <latchkey/timestamp.hpp>
