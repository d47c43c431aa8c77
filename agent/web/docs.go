package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"

	"stoker/agent/ui"
)

// ErrNoPackage says that a site does not know a package or an item.
var ErrNoPackage = errors.New("not found")

func lookUp(ctx context.Context, site string, segments ...string) (Page, error) {
	u, err := ParseURL(site)
	if err != nil {
		return Page{}, err
	}
	page, err := Fetcher{}.Get(ctx, u.JoinPath(segments...))
	if status, ok := errors.AsType[*StatusError](err); ok && status.Code == http.StatusNotFound {
		err = fmt.Errorf("%w: %w", ErrNoPackage, err)
	}
	return page, err
}

// Crate summarises the documentation of a crate, or of an item in it such as "task" or "sync::Mutex".
func Crate(ctx context.Context, site, crate, item string) (string, error) {
	folder := path.Join(crate, "latest", strings.ReplaceAll(crate, "-", "_"))
	modules, name := path.Split(strings.ReplaceAll(item, "::", "/"))
	page, err := lookUp(ctx, site, folder, modules, name, "index.html")
	if errors.Is(err, ErrNoPackage) && name != "" { // an item's page is named by its kind, which its module's page tells
		if parent, parentErr := lookUp(ctx, site, folder, modules, "index.html"); parentErr == nil {
			for _, link := range itemLinks(parsed(parent)) {
				if href := dom.GetAttributeOr(link, "href", ""); strings.HasSuffix(href, "."+name+".html") {
					page, err = lookUp(ctx, site, folder, modules, href)
					break
				}
			}
		}
	}
	if err != nil {
		return "", err
	}
	document := parsed(page)
	lines := []string{strings.TrimSuffix(crate+"::"+item, "::"), page.URL.String()}
	for n := range document.Descendants() {
		if n.Data == "meta" && dom.GetAttributeOr(n, "name", "") == "description" {
			lines = append(lines, dom.GetAttributeOr(n, "content", ""))
		} else if n.Data == "pre" && dom.HasClass(n, "item-decl") {
			lines = append(lines, "", dom.CollectText(n))
		}
	}
	return strings.Join(append(lines, itemLists(itemLinks(document))...), "\n"), nil
}

func parsed(page Page) *html.Node {
	document, err := html.Parse(strings.NewReader(page.Body))
	if err != nil {
		return new(html.Node)
	}
	return document
}

// itemLinks returns the links to a module's items, and to a type's own methods.
func itemLinks(document *html.Node) []*html.Node {
	var links []*html.Node
	for n := range document.Descendants() {
		if dom.HasClass(n, "item-table") || dom.HasClass(n, "methods") || dom.HasID(n, "implementations-list") {
			links = append(links, dom.FindAllNodes(n, func(link *html.Node) bool {
				href := dom.GetAttributeOr(link, "href", "")
				return link.Data == "a" && (dom.HasClass(n, "item-table") || strings.HasPrefix(href, "#") && dom.HasClass(link, "fn"))
			})...)
		}
	}
	return links
}

func itemLists(links []*html.Node) []string {
	const most = 10
	lines := []string{""}
	for _, kind := range [][2]string{
		{"mod", "Modules"}, {"struct", "Structs"}, {"enum", "Enums"}, {"trait", "Traits"}, {"fn", "Functions"},
		{"macro", "Macros"}, {"derive", "Derive macros"}, {"attr", "Attributes"}, {"type", "Types"}, {"constant", "Constants"},
	} {
		var names []string
		for _, link := range links {
			if name := dom.CollectText(link); dom.HasClass(link, kind[0]) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		if len(names) > most {
			names = append(names[:most], fmt.Sprintf("+%d more", len(names)-most))
		}
		if names != nil {
			lines = append(lines, kind[1]+": "+strings.Join(names, ", "))
		}
	}
	return lines
}

// NpmPackage returns what a registry says of a package's latest version.
func NpmPackage(ctx context.Context, registry, name string) (string, error) {
	var p struct {
		Name, Version, Description, Homepage string
		License                              any // a string, or in old packages an object
	}
	err := lookUpJSON(ctx, &p, registry, name, "latest")
	license, _ := p.License.(string)
	return summary(p.Name+" "+p.Version, p.Description, p.Homepage, license), err
}

// PyPIPackage returns what an index says of a package's latest version.
func PyPIPackage(ctx context.Context, index, name string) (string, error) {
	var p struct {
		Info struct {
			Name, Version, Summary, License string
			Page                            string            `json:"package_url"`
			Links                           map[string]string `json:"project_urls"`
		}
	}
	err := lookUpJSON(ctx, &p, index, "pypi", name, "json")
	return summary(p.Info.Name+" "+p.Info.Version, p.Info.Summary, p.Info.Page, p.Info.Links["Documentation"], p.Info.License), err
}

func lookUpJSON(ctx context.Context, into any, site string, segments ...string) error {
	page, err := lookUp(ctx, site, segments...)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(page.Body), into); err != nil {
		return fmt.Errorf("%s did not answer with a package's description: %w", page.URL.Redacted(), err)
	}
	return nil
}

func summary(facts ...string) string {
	var text string
	for _, fact := range facts {
		if fact != "" {
			text += ui.OneLine(fact, 300) + "\n"
		}
	}
	return text
}
