# shellcheck shell=bash
conda_install lua lua-language-server=3.17.1 stylua=2.5.2
