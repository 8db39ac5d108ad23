#!/usr/bin/env bash
# Makes bubblewrap work on an Ubuntu runner. It changes nothing where that works already, and never goes without it.
set -euo pipefail

works() {
  bwrap --unshare-all --ro-bind / / --proc /proc --dev /dev true 2>/dev/null
}

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo --non-interactive "$@"; fi
}

if ! command -v bwrap >/dev/null; then
  as_root apt-get update -qq && as_root apt-get install -y -qq bubblewrap || true
fi

# Since 24.04, Ubuntu gives a user namespace its rights only if the program has a profile that asks for them.
if ! works && program=$(command -v bwrap); then
  as_root apparmor_parser --replace <<PROFILE || true
abi <abi/4.0>,
profile redgreen-bwrap "$(readlink -f "$program")" flags=(unconfined) {
  userns,
}
PROFILE
fi

# This loosens the whole machine, so it is done only on one that is thrown away after the job.
if ! works && [ "${RUNNER_ENVIRONMENT:-}" = github-hosted ]; then
  as_root sysctl -q -w kernel.apparmor_restrict_unprivileged_userns=0 || true
fi

if ! works; then
  echo "::error title=redgreen::bubblewrap cannot start on this runner. Use an Ubuntu runner without a job container, or install bubblewrap and allow it user namespaces."
  exit 1
fi
