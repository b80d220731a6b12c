target_sources(latchkey PRIVATE
  attempt.cpp
  client_event.cpp
  cron.cpp
  cron_fields.cpp
  guarded.cpp
  job.cpp
  job_event.cpp
  once.cpp
  plan.cpp
  retry.cpp
  roster.cpp
  runner.cpp
  scheduler.cpp
  timetable.cpp
  watch.cpp
  wire.cpp
  zone.cpp)
latchkey_embed_lua(latchkey lua/once.lua lua/ticks.lua)
target_link_libraries(latchkey PRIVATE cctz::cctz)
