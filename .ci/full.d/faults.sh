# Kills at random moments, full disks and runaway tests; then the parsers under mangled input.
e2e --test-threads=1 faults::full
scripts/fuzz 5000 1
