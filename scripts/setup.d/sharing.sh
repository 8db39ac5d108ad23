# GitHub's own description of its API, which the tests' server is held to; for .ci/full, a browser and actionlint.
# The name sorts after node.sh, which brings npm_install.
npm_install js-github @octokit/openapi@24 ajv@8 ajv-formats@3 yaml@2
if [ -n "$FULL" ]; then
  npm_install js-browser playwright-core@1.64 axe-core@4
  conda_install actionlint actionlint shellcheck
  command -v chromium >/dev/null || apt_install chromium || fail "install your system's chromium package"
fi
