apt_install tmux
