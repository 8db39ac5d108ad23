# The investigators in a terminal, and reverts in each language. Broken builds under Node.js, Maven and Gradle, and changes of dependencies.
e2e history::full history::reverts::full history::builds::full --skip either_tool
for build in maven gradle; do
  REDGREEN_TEST_BUILD=$build e2e history::builds::full::either_tool
done
