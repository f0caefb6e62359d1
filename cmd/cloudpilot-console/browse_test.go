package main

import (
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/stretchr/testify/require"
)

var anyTag = regexp.MustCompile(`<[^>]*>`)

// browse gets a page, or posts a form to it. It returns where the redirects ended, and the words there.
func (p *process) browse(address string, form url.Values) (ended, text string) {
	p.t.Helper()
	method := http.MethodPost
	if form == nil {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(p.t.Context(), method, address, strings.NewReader(form.Encode()))
	require.NoError(p.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := p.client.Do(request)
	require.NoError(p.t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	require.NoError(p.t, err)
	words := strings.Fields(html.UnescapeString(anyTag.ReplaceAllString(string(page), " ")))
	return response.Request.URL.String(), strings.Join(words, " ")
}
