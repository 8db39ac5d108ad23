# Runs a build tool: `launch.sh CHANNEL COMMAND...`.
#
# It speaks on the channel for the build as a whole, which may start any number of test JVMs, or none.
channel=$1
shift
echo '{"type":"hello"}' >"$channel/build.jsonl"
if [ -n "${REDGREEN_ALIAS:-}" ]; then
  ln -s "$channel" "$REDGREEN_ALIAS"
fi
# Java does not read TMPDIR, and a sandbox without mounts has no /tmp of its own.
if [ "$TMPDIR" != /tmp ]; then
  export REDGREEN_TMP="$TMPDIR"
  export JAVA_TOOL_OPTIONS="\"-Djava.io.tmpdir=$TMPDIR\" -XX:-UsePerfData ${JAVA_TOOL_OPTIONS:-}"
fi
REDGREEN_GIVEN=$(awk 'BEGIN { for (name in ENVIRON) print name }') "$@"
status=$?
set -- "$channel"/jvm*.jsonl
if [ "$status" = 0 ] || [ -f "$1" ]; then
  echo '{"type":"end"}' >>"$channel/build.jsonl"
fi
# What has been built is kept for repeats and for workers. They build for themselves if that fails.
keep() {
  [ -z "$1" ] || { tar -cf "$1.partial" -C "$channel" built && mv "$1.partial" "$1"; }
}
if [ "$status" = 0 ] && [ -d "$channel/built/outputs" ]; then
  keep "${REDGREEN_FOR_REPEATS:-}"
  keep "${REDGREEN_FOR_WORKERS:-}"
fi
exit "$status"
