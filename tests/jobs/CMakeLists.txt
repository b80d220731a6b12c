latchkey_add_tests(job_tests
  cron_model_test.cpp
  cron_test.cpp
  retry_test.cpp)
