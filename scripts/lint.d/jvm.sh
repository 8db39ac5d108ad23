classes=$(mktemp -d)
trap 'rm -rf "$classes"' EXIT
find server/runners/probes/jvm -name '*.java' -exec javac --release 17 -Xlint:all -Werror -d "$classes" {} +
