# Nearby inputs under each runner, and what the search makes of them.
e2e proof::neighbours::full
