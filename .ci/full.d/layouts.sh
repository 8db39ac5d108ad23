# The proof and the command line under the layouts that small projects do not get by themselves.
for layout in overlay elsewhere; do
  REDGREEN_LAYOUT=$layout e2e proof:: cli:: --skip without_bubblewrap --skip full::
done
