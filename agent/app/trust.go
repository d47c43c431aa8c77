package app

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"stoker/agent/config"
	"stoker/agent/ui"
)

// OfferTrust asks whether to trust the project's settings, once for each content. Where nobody can answer, it only tells.
func (a *App) OfferTrust(ctx context.Context, front ui.Frontend) {
	p := a.Config.Proposal()
	if p.Trusted || p.Empty() || a.Busy() {
		return
	}
	if _, told := a.offered.LoadOrStore(p.Digest, true); told {
		return
	}
	if front.Attended() && ui.Confirm(ctx, front, "Trust this project's settings? They can run commands and send your code elsewhere.", DescribeProposal(p)) {
		if err := a.Config.Trust(p); err != nil {
			ui.Notify(front, ui.Warning, "%v", err)
		}
		return
	}
	ui.Notify(front, ui.Info, "Not in force until you /trust this project: %s.", strings.Join(a.Config.Withheld(), ", "))
}

// DescribeProposal says what a project's settings would do. Nothing in them can pass for a line of ours.
func DescribeProposal(p config.Proposal) string {
	var lines []string
	if len(p.Settings) > 0 {
		lines = append(lines, config.ProjectFile+" sets:")
	}
	for _, f := range p.Settings {
		lines = append(lines, "  "+DescribeSetting(f))
	}
	if p.MCP != "" {
		lines = append(lines, config.MCPFile+" starts or contacts these servers:")
		text := strings.TrimSpace(p.MCP)
		var tidy bytes.Buffer
		if json.Indent(&tidy, []byte(text), "", "  ") == nil {
			text = tidy.String()
		}
		for line := range strings.Lines(text) {
			lines = append(lines, "  "+visible(strings.TrimRight(line, "\r\n")))
		}
	}
	return strings.Join(lines, "\n")
}

// DescribeSetting shows, on one line, a value that somebody else proposes.
func DescribeSetting(f config.Field) string {
	value := fmt.Sprintf("%+v", f.Value)
	switch given := f.Value.(type) {
	case string, []string:
		value = fmt.Sprintf("%q", given)
	}
	if strings.HasSuffix(f.Key, "api_key") {
		value = "********"
	}
	return strings.TrimSuffix(visible(f.Key+" = "+value)+"  # "+f.Help, "  # ")
}

// visible spells out the characters that do not show.
func visible(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) {
			shown.WriteRune(r)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return shown.String()
}
