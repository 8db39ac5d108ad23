# GitHub's own description of its API, which the tests' server is held to; for .ci/full, a browser and actionlint.
# This file's name sorts after node.sh and python.sh, which it builds on.
npm_install js-github @octokit/openapi@24 ajv@8 ajv-formats@3 yaml@2
if [ -n "$FULL" ]; then
  npm_install js-browser playwright-core@1.64 axe-core@4
  conda_install actionlint actionlint shellcheck
  command -v chromium >/dev/null || apt_install chromium || fail "install your system's chromium package"
  # A clone's dependencies are installed from this folder, so that the test needs no registry.
  if [ ! -f "$TOOLS/wheels/.complete" ]; then
    "$TOOLS/python/bin/python" -m pip download --quiet --dest "$TOOLS/wheels" pytest==9.2.0 setuptools wheel six
    touch "$TOOLS/wheels/.complete"
  fi
fi
