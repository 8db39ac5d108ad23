# The other two editors that the end-to-end tests drive, and the tool that the benchmark compares a save with.
if [ -n "$FULL" ]; then
  conda_install helix helix tmux
  conda_install code-server code-server
  command -v chromium >/dev/null || apt_install chromium
  venv_install python-testmon python3 pytest==9.2.0 pytest-testmon
fi
