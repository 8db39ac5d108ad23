e2e busy::full::background

# Python 3.9 with pytest 7.0, and the newest of both.
for python in python-oldest python-newest; do
  REDGREEN_TEST_PYTHON=$python e2e pytest:: --skip full::
done
e2e pytest::environments::full
