# Maven's slow tests, and Gradle's share of all. Then the newest JDK and Maven, and Gradle 8.
e2e jvm::commands::full jvm::setup::full jvm::parallel::full busy::full::junit repro::full
REDGREEN_TEST_BUILD=gradle e2e either_tool --skip history::
REDGREEN_TEST_JDK=jdk-25 REDGREEN_TEST_MAVEN=maven e2e reports_every_shape jvm::warm either_tool_fixes
REDGREEN_TEST_GRADLE=gradle-8 e2e gradle_reports_every_shape
