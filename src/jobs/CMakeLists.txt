target_sources(latchkey PRIVATE
  cron.cpp
  cron_fields.cpp
  retry.cpp
  zone.cpp)
target_link_libraries(latchkey PRIVATE cctz::cctz)
