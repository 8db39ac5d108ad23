# The other two editors that the end-to-end tests drive.
if [ -n "$FULL" ]; then
  conda_install helix helix
  conda_install code-server code-server
  command -v chromium >/dev/null || apt_install chromium
fi
