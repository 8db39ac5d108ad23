# The tests that need no further tool, and only take too long for .ci/run.
e2e ::slow::
