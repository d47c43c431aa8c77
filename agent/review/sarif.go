package review

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"unicode/utf16"

	"stoker/agent/change"
	"stoker/agent/ui"
)

type object = map[string]any

// SARIF returns the report in the Static Analysis Results Interchange Format, 2.1.0.
func (r *Report) SARIF(version string) string {
	rules, results, notes := []object{}, []object{}, []object{}
	known := map[string]bool{}
	for _, f := range r.Findings {
		// Viewers head a result with its rule's description, so each title is a rule.
		rule := string(f.Lens) + "/" + digest(f.Title)[:8]
		if !known[rule] {
			known[rule], rules = true, append(rules, object{"id": rule, "shortDescription": object{"text": f.Title}})
		}
		results = append(results, object{
			"ruleId": rule, "level": sarifLevel(f.Severity.level()), "message": object{"text": f.message()},
			"locations":           []object{{"physicalLocation": object{"artifactLocation": artifact(f.Name), "region": f.region()}}},
			"partialFingerprints": object{"stokerId/v1": f.ID}, "properties": object{"severity": f.Severity},
		})
	}
	for _, f := range r.Failed {
		text := fmt.Sprintf("Chunk %d failed (%s): %s", f.Chunk, f.Error, strings.Join(f.Files, ", "))
		notes = append(notes, object{"level": "error", "message": object{"text": text}})
	}
	driver := object{"name": "stoker", "rules": rules}
	if version != "" {
		driver["version"] = version
	}
	return indented(object{
		"$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json", "version": "2.1.0",
		"runs": []object{{
			"tool": object{"driver": driver}, "results": results, "columnKind": "utf16CodeUnits",
			"invocations": []object{{"executionSuccessful": len(r.Failed) == 0, "toolExecutionNotifications": notes}},
			"properties":  object{"model": r.Model, "subject": r.Subject, "setAside": r.SetAside, "dismissed": r.Dismissed, "leftOut": r.LeftOut},
		}},
	})
}

func sarifLevel(level ui.Level) string {
	if level == ui.Info {
		return "note"
	}
	return string(level)
}

func artifact(name string) object {
	if filepath.IsAbs(name) {
		return object{"uri": (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(name, "/")}).String()}
	}
	return object{"uri": (&url.URL{Path: name}).String(), "uriBaseId": "%SRCROOT%"}
}

func (f Finding) region() object {
	position := func(offset int) (line, column int) {
		line, column = change.Position(f.text, offset)
		return line, 1 + len(utf16.Encode([]rune(strings.TrimPrefix(f.text[offset-column+1:offset], change.BOM))))
	}
	region := object{"snippet": object{"text": f.Quote}}
	region["startLine"], region["startColumn"] = position(f.span.Start)
	region["endLine"], region["endColumn"] = position(f.span.End)
	return region
}

// message is the finding in plain words, for a viewer or an editor.
func (f Finding) message() string { return strings.TrimSpace(f.Title + "\n" + f.Body) }
