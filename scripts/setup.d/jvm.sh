# A JDK, Maven and Gradle, and what the fixtures need in a local repository and a Gradle home of their own.
if ! command -v javac >/dev/null; then
  conda_install jdk-17 'openjdk=17'
  # This JDK has a list of authorities of its own, which lacks those that were added to the machine, such as a proxy's.
  for authority in /usr/local/share/ca-certificates/*.crt; do
    [ -f "$authority" ] || continue
    "$TOOLS/jdk-17/lib/jvm/bin/keytool" -importcert -cacerts -storepass changeit -noprompt -alias "$authority" -file "$authority"
  done
  ln -sf "$TOOLS"/jdk-17/lib/jvm/bin/{java,javac} "$TOOLS/bin"
fi
if ! command -v mvn >/dev/null; then
  conda_install maven --no-deps 'maven=3.9'
  ln -sf "$TOOLS/maven/bin/mvn" "$TOOLS/bin"
fi
conda_install gradle --no-deps 'gradle=9.3.1'

# jvm_fetch NAME FIXTURE COMMAND...: builds a copy of a fixture with the network, again if its scripts have changed.
jvm_fetch() {
  local stamp="$TOOLS/jvm/$1-$2" fixture="fixtures/jvm/$2" state copy
  shift 2
  state=$(find "$fixture" -name pom.xml -o -name '*.gradle*' | sort | xargs cat | cksum)
  [ "$(cat "$stamp" 2>/dev/null)" = "$state" ] && return
  copy=$(mktemp -d)
  cp -R "$fixture/." "$copy"
  (cd "$copy" && "$@" >log 2>&1) || { tail -n 30 "$copy/log" && fail "cannot fetch what $fixture needs"; }
  rm -rf "$copy"
  echo "$state" >"$stamp"
}

mkdir -p "$TOOLS/jvm"
echo 'allprojects { tasks.withType(Test).configureEach { ignoreFailures = true } }' >"$TOOLS/jvm/fetch.gradle"
jvm_maven=(--batch-mode "-Dmaven.repo.local=$TOOLS/jvm/repository" -Dmaven.test.failure.ignore test)
jvm_gradle=(--no-daemon --gradle-user-home "$TOOLS/jvm/gradle-home" --init-script "$TOOLS/jvm/fetch.gradle" test)
for fixture in shapes stateful; do
  jvm_fetch maven "$fixture" mvn "${jvm_maven[@]}"
done
jvm_fetch gradle shapes "$TOOLS/gradle/bin/gradle" "${jvm_gradle[@]}"

if [ -n "$FULL" ]; then
  conda_install jdk-25 'openjdk=25'
  conda_install maven --no-deps 'maven=3.9'
  conda_install gradle-8 --no-deps 'gradle=8.11.1'
  jvm_fetch maven-parallel stateful mvn -Dparallel=all -DthreadCount=4 "${jvm_maven[@]}"
  jvm_fetch gradle modules "$TOOLS/gradle/bin/gradle" "${jvm_gradle[@]}"
  jvm_fetch gradle-8 shapes "$TOOLS/gradle-8/bin/gradle" "${jvm_gradle[@]}"
fi
