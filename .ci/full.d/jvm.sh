# Both tools in every layout, with Kotlin scripts, wrappers and fetching. Then the newest JDK and Maven, and Gradle 8.
jvm_tests() {
  cargo test --locked --test e2e -- --test-threads=1 "$@"
}

REDGREEN_TEST_FULL=1 jvm_tests jvm::
REDGREEN_TEST_JDK=jdk-25 REDGREEN_TEST_MAVEN=maven jvm_tests jvm::cold jvm::warm jvm::commands::maven_serves
REDGREEN_TEST_GRADLE=gradle-8 jvm_tests jvm::cold::gradle
