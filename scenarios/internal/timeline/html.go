package timeline

import (
	"crypto/sha256"
	_ "embed" // the page's template, style and script
	"encoding/base64"
	"html/template"
	"io"
	"sync"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// Page is what [HTML] shows.
type Page struct {
	// Title names the scenario or the race file.
	Title   string
	History *history.History
	// Violations is empty for a run that passed.
	Violations []history.Violation
}

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	digest := sha256.Sum256([]byte(pageScript))
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"clock":        clock,
		"span":         span,
		"style":        func() template.CSS { return template.CSS(pageStyle) },
		"script":       func() template.JS { return template.JS(pageScript) },
		"scriptDigest": func() string { return base64.StdEncoding.EncodeToString(digest[:]) },
	}).Parse(pageSource))
})

// HTML writes the whole history as one page that loads nothing else.
func HTML(w io.Writer, page Page) error {
	return pageTemplate().Execute(w, viewOf(page))
}
