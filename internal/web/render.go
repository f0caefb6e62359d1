package web

import (
	"bytes"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/httpapi"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/templates"
)

// pages holds each file of templates/pages by name, together with the layout and the parts that they share.
// They are parsed on first use, since this binary is also the runner.
var pages = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(functions).ParseFS(templates.Pages, "pages/shared/*.html"))
	files, _ := fs.Glob(templates.Pages, "pages/*.html")
	parsed := map[string]*template.Template{}
	for _, file := range files {
		parsed[strings.TrimSuffix(path.Base(file), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(templates.Pages, file))
	}
	return parsed
})

func (v *visit) render(page string, data any) error {
	v.Page = data
	return v.renderPart(page, "layout", v)
}

func (v *visit) renderPart(page, part string, data any) error {
	html, err := execute(page, part, data)
	if err != nil {
		return err
	}
	v.write("text/html; charset=utf-8", html)
	return nil
}

// execute fills a buffer first, so that a template which fails does not leave half a page.
func execute(page, part string, data any) ([]byte, error) {
	var html bytes.Buffer
	if err := pages()[page].ExecuteTemplate(&html, part, data); err != nil {
		return nil, fmt.Errorf("render page %s: %w", page, err)
	}
	return html.Bytes(), nil
}

func (v *visit) write(contentType string, body []byte) {
	v.w.Header().Set("Content-Type", contentType)
	v.w.WriteHeader(v.status)
	_, _ = v.w.Write(body) // A browser that has gone cannot be told.
}

func (v *visit) download(name, contentType string, body []byte, err error) error {
	if err == nil {
		v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
		v.write(contentType, body)
	}
	return err
}

// refused reports whether err is the user's to fix in the form, which is then shown again with its message.
func (v *visit) refused(err error) bool {
	if isHeld(err) {
		return v.backToForm()
	}
	if !refusal.Invalid.Is(err) && !refusal.Conflict.Is(err) && !refusal.Malformed.Is(err) && !refusal.Forbidden.Is(err) {
		return false
	}
	v.explain(err)
	return true
}

// failure is the page for an error. If a form was posted, it holds all of it, ready to be sent again.
type failure struct {
	Title     string
	SignedOut bool
	Action    string
	Posted    url.Values
	// Forceable means that the form was refused only for its values.
	Forceable bool
	Findings  []findingView
}

// keptFields returns what was posted, for a page that sends it again. It leaves out keys and passwords.
func (v *visit) keptFields() url.Values {
	kept := url.Values{}
	for name, posted := range v.r.PostForm {
		if name != keyField && !strings.HasSuffix(name, "password") {
			kept[name] = posted
		}
	}
	return kept
}

func (v *visit) fail(err error) {
	v.explain(err)
	page := failure{Title: http.StatusText(v.status), SignedOut: v.status == http.StatusUnauthorized, Action: v.r.URL.RequestURI(), Posted: v.keptFields()}
	if page.SignedOut {
		page.Title = "Sign in again"
	}
	if rejected, ok := errors.AsType[*settings.RejectedError](err); ok {
		page.Title, page.Findings, page.Forceable = "Not saved", viewsOf(rejected.Findings), rejected.Forceable
	}
	if err := v.render("error", page); err != nil {
		status, message := httpapi.Explain(v.ctx, err)
		http.Error(v.w, message, status)
	}
}
