for script in server/runners/probes/services.sh server/runners/probes/jvm/launch.sh; do
  sh -n "$script"
done
