package review

import (
	"path"
	"slices"
	"strings"

	"stoker/agent/workspace"
)

// The reasons to leave a file out that more than one rule gives.
const (
	secret    = "secret"
	generated = "generated"
	ownOutput = "earlier report or other output"
)

// vendoredIn returns the folder of other people's code that a name lies in, if any.
func vendoredIn(name string) string {
	folders := strings.Split(name, "/")
	i := slices.IndexFunc(folders[:len(folders)-1], func(folder string) bool {
		return slices.Contains([]string{
			"vendor", "_vendor", "vendored", "third_party", "third-party", "thirdparty",
			"node_modules", "bower_components", "site-packages", ".venv", ".yarn", "Pods",
		}, folder)
	})
	if i < 0 {
		return ""
	}
	return strings.Join(folders[:i+1], "/") + "/"
}

func reasonByName(name string) string {
	endsIn := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(end string) bool { return strings.HasSuffix(name, end) })
	}
	switch {
	case endsIn(".lock", ".lockb", ".lockfile", "-lock.json", "-lock.yaml", ".lock.json", ".lock.hcl"),
		slices.Contains([]string{"go.sum", "go.work.sum", "npm-shrinkwrap.json", "Package.resolved"}, path.Base(name)):
		return "lock file"
	case endsIn(".min.js", ".min.mjs", ".min.css", ".js.map", ".css.map", ".pb.go", ".pb.cc", ".pb.h", "_pb2.py", "_pb2_grpc.py", ".g.dart", ".Designer.cs"):
		return generated
	case name == Audit.ReportName(), name == Maintainability.ReportName(), endsIn(".sarif"):
		return ownOutput
	}
	return ""
}

func reasonByText(extension, text string) string {
	const head, minifiedLine = 4 << 10, 1000
	switch {
	case workspace.Binary(text):
		return "binary"
	case strings.HasPrefix(text, reportMark):
		return ownOutput
	case saysGenerated(text[:min(len(text), head)]):
		return generated
	case slices.Contains([]string{".js", ".mjs", ".css"}, extension) && len(text) > minifiedLine*(strings.Count(text, "\n")+2):
		return generated
	}
	return ""
}

// saysGenerated looks for a generator's mark in the comments that open a file.
func saysGenerated(head string) bool {
	var comments string
	for line := range strings.Lines(strings.TrimPrefix(head, "\uFEFF")) {
		if line = strings.TrimSpace(line); line != "" && !strings.ContainsAny(line[:1], `/#*<;-%"`) {
			break
		}
		line = strings.ToLower(strings.TrimLeft(line, `/#*<!;-%" `))
		if strings.HasPrefix(line, "@generated") || strings.HasPrefix(line, "auto-generated>") {
			return true
		}
		comments += line + " "
	}
	return strings.Contains(comments, "generated") && (strings.Contains(comments, "do not edit") || strings.Contains(comments, "do not modify"))
}

// sensitive reports whether a file's name suggests that it handles trust, input or deployment.
func sensitive(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{
		"auth", "login", "session", "token", "passw", "secret", "credential", "crypt", "secur", "permission", "policy", "sandbox", "admin",
		"payment", "upload", "exec", "shell", "sql", "server", "handler", "route", "middleware", "api/", "dockerfile", "workflows/",
	}, func(word string) bool { return strings.Contains(name, word) })
}
