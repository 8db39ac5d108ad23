# Starts a project's services and then becomes its runner: `services.sh FOLDER ROOT COMMAND...`.
#
# FOLDER has a numbered folder for each service, with its commands as files. All ends with the sandbox.
folder=$1 root=$2
shift 2

step() {
  (cd "$root" && REDGREEN_SERVICE_DIR=$1/data sh "$1/$2") >>"$1/log" 2>&1 </dev/null
}

for service in "$folder"/[0-9]*; do
  # A start may return at once and leave a daemon, so only its failure says anything.
  ({ step "$service" start || touch "$service/ended"; } &)
  limit=$(($(date +%s) + $(cat "$service/timeout")))
  until step "$service" ready; do
    if [ -f "$service/ended" ] || [ "$(date +%s)" -gt "$limit" ]; then
      touch "$service/failed"
      exit 1
    fi
    sleep 0.1
  done
done

# A worker asks for a reset with one line, and is answered with the exit status.
if [ -p "$folder/reset" ]; then
  (while read -r _; do
    status=0
    for service in "$folder"/[0-9]*; do
      step "$service" reset || status=1
    done
    echo "$status"
  done <"$folder/reset" >"$folder/was-reset" &)
fi
exec "$@"
