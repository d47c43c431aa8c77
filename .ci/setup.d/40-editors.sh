# shellcheck shell=bash
conda_install emacs 'emacs=30'
apt_install tmux procps
