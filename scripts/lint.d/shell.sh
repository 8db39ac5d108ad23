for script in server/runners/probes/services.sh server/runners/probes/jvm/*.sh; do
  sh -n "$script"
done
