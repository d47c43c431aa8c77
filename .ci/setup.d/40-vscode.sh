# shellcheck shell=bash
conda_install code-server code-server=4.114.0
apt_install chromium fonts-dejavu-core bubblewrap
npm ci --prefix "$(dirname "${BASH_SOURCE[0]}")/../../editors/vscode"
