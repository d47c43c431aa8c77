package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
)

// Formats lists what a page can be turned into. The first is the default.
func Formats() []string { return []string{"markdown", "text", "html", "xml"} }

// As returns the page in a format. A page that is not HTML is returned as it came.
func (p Page) As(format string) (string, error) {
	if format == "html" || p.Type != "text/html" && p.Type != "application/xhtml+xml" {
		return p.Body, nil
	}
	document, err := html.Parse(strings.NewReader(p.Body))
	if err != nil {
		return "", err
	}
	content := readable(document)
	var out strings.Builder
	switch format {
	case "text":
		return plainText(content), nil
	case "xml":
		writeXML(&out, content)
		return out.String(), nil
	}
	markdown, err := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal)),
	)).ConvertNode(content, converter.WithDomain(p.URL.String()))
	return string(markdown), err
}

func named(names ...string) func(*html.Node) bool {
	return func(n *html.Node) bool { return n.Type == html.ElementNode && slices.Contains(names, n.Data) }
}

// readable returns a page's main part, without what surrounds it and what is not text.
func readable(document *html.Node) *html.Node {
	content := cmp.Or(dom.FindFirstNode(document, named("main")), dom.FindFirstNode(document, named("body")), document)
	noise := named("script", "style", "noscript", "template", "nav", "footer", "svg", "iframe", "button", "select")
	for _, n := range dom.FindAllNodes(content, func(n *html.Node) bool {
		// An article's own header holds its title.
		banner := named("header")(n) && dom.FindFirstNode(n, named("h1")) == nil && !named("article", "section")(n.Parent)
		return noise(n) || banner || strings.HasPrefix(dom.GetAttributeOr(n, "src", ""), "data:")
	}) {
		dom.RemoveNode(n)
	}
	return content
}

// plainText gives each block a line, and each list item a bullet.
func plainText(content *html.Node) string {
	var out, line strings.Builder
	gap := ""
	endLine := func(next string) {
		if words := strings.Fields(line.String()); len(words) > 0 && !slices.Equal(words, []string{"•"}) {
			out.WriteString(gap + strings.Join(words, " "))
			line.Reset()
			gap = ""
		}
		gap = max(gap, next)
	}
	var walk func(n *html.Node)
	walk = func(n *html.Node) {
		around := ""
		switch {
		case n.Type == html.TextNode:
			line.WriteString(n.Data)
		case n.Data == "pre":
			endLine("\n\n")
			out.WriteString(gap + strings.TrimRight(dom.CollectText(n), "\n"))
			return
		case named("td", "th")(n):
			if dom.PrevSiblingElement(n) != nil {
				line.WriteString(" | ")
			}
		case n.Data == "p" || dom.NameIsHeading(n.Data):
			around = "\n\n"
		case named("br", "tr")(n) || dom.NameIsBlockNode(n.Data):
			around = "\n"
		}
		if around != "" {
			endLine(around)
			defer endLine(around)
		}
		if named("li")(n) {
			line.Reset()
			line.WriteString("• ")
		}
		for child := range n.ChildNodes() {
			walk(child)
		}
	}
	walk(content)
	endLine("")
	return strings.Trim(out.String(), "\n")
}

// writeXML writes well-formed XML: the elements, their text, and where they point.
func writeXML(out *strings.Builder, n *html.Node) {
	escape := func(text string) string {
		return html.EscapeString(strings.Map(func(r rune) rune {
			if r < ' ' && r != '\n' && r != '\t' {
				return -1
			}
			return r
		}, text))
	}
	if n.Type == html.TextNode {
		out.WriteString(escape(n.Data))
	}
	if n.Type == html.ElementNode && n.DataAtom != 0 { // a made-up tag may be no XML name
		out.WriteString("<" + n.Data)
		for _, key := range []string{"id", "href", "src", "alt"} {
			if value, ok := dom.GetAttribute(n, key); ok {
				fmt.Fprintf(out, ` %s="%s"`, key, escape(value))
			}
		}
		out.WriteString(">")
		defer out.WriteString("</" + n.Data + ">")
	}
	for child := range n.ChildNodes() {
		writeXML(out, child)
	}
}
