;;; Add this to your init file, then run M-x stoker-chat in a project.  -*- lexical-binding: t -*-
;;; Write a prompt in the chat, and send it with C-c C-c.
;;; Eglot runs one server for a buffer, so stoker gets your code only where no other has it.

(defun stoker-chat ()
  "Open this project's chat with stoker."
  (interactive)
  (require 'eglot)
  (let ((folder (expand-file-name ".stoker/chat/" (project-root (project-current t))))
        (eglot-server-programs ; leave the code to a server that has it already
         `((,(if (eglot-current-server) 'text-mode '(text-mode prog-mode)) "stoker" "lsp"))))
    (with-file-modes #o700 (make-directory folder t))
    (find-file-other-window (expand-file-name "chat.md" folder))
    (unless (derived-mode-p 'text-mode) (text-mode))
    (when (zerop (buffer-size)) (insert "# stoker\n\n## You\n\n"))
    (goto-char (point-max))
    (unless (eglot-current-server) (call-interactively #'eglot))
    (use-local-map (define-keymap :parent (current-local-map) "C-c C-c" #'stoker-send))))

(defun stoker-send ()
  "Send the text under the chat's last heading."
  (interactive)
  (eglot-execute (eglot-current-server) '(:command "stoker.send" :arguments [])))
