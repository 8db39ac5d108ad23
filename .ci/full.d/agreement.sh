# Warm against cold, on 200 candidates for each runner.
e2e --nocapture agreement::full
