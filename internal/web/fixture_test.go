package web_test

import (
	"html"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

type object = apptest.Object

func TestMain(m *testing.M) { os.Exit(pgtest.Run(m)) }

// visitor is a browser without JavaScript.
type visitor struct {
	*apptest.Console
	t      *testing.T
	client *http.Client
}

func newVisitor(t *testing.T, c *apptest.Console) visitor {
	t.Helper()
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	return visitor{c, t, &http.Client{Jar: jar, Transport: c.Server.Client().Transport}}
}

func signedIn(t *testing.T, c *apptest.Console, key string) visitor {
	t.Helper()
	v := newVisitor(t, c)
	v.post("/sign-in", fields("apiKey", key)).expect(200, "Sign out")
	return v
}

// start returns an admin at a console with one AWS cluster.
func start(t *testing.T) (v visitor, id, path string) {
	t.Helper()
	c := apptest.Start(t, apptest.Config{})
	id = c.AddCluster("aws", "demo")
	return signedIn(t, c, c.Key), id, "/clusters/" + id
}

// staying returns the same visitor, but one who follows no redirect.
func (v visitor) staying() visitor {
	client := *v.client
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	v.client = &client
	return v
}

func (v visitor) get(address string) screen { v.t.Helper(); return v.send("GET", address, nil) }

func (v visitor) post(address string, form url.Values, headers ...string) screen {
	v.t.Helper()
	return v.send("POST", address, form, append(headers, "Content-Type", "application/x-www-form-urlencoded")...)
}

func (v visitor) send(method, address string, form url.Values, headers ...string) screen {
	v.t.Helper()
	if strings.HasPrefix(address, "/") {
		address = v.Server.URL + address
	}
	request, err := http.NewRequestWithContext(v.t.Context(), method, address, strings.NewReader(form.Encode()))
	require.NoError(v.t, err)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := v.client.Do(request)
	require.NoError(v.t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	require.NoError(v.t, err)
	return screen{v, response.StatusCode, response.Header, response.Request.URL.RequestURI(), string(body)}
}

func (v visitor) execute(statement string, args ...any) {
	v.t.Helper()
	_, err := v.DB.Pool.Exec(v.t.Context(), statement, args...)
	require.NoError(v.t, err)
}

// stored returns a cluster's settings as the API gives them.
func (v visitor) stored(path string) object {
	return apptest.Data[object](v.Call("GET", path+"/setting", nil))
}

// startRun presents a WA command's token as its installer would.
func (v visitor) startRun(command string) apptest.Reply {
	v.t.Helper()
	const pin = "CLOUDPILOT_WORKLOAD_AUTOSCALER_CHART_VERSION"
	form := "--b\r\nContent-Disposition: form-data; name=" + pin + "\r\n\r\n" + exported(command, pin) + "\r\n--b--\r\n"
	request, err := http.NewRequestWithContext(v.t.Context(), "POST", v.Server.URL+api.BasePath+"/installer/start", strings.NewReader(form))
	require.NoError(v.t, err)
	request.Header.Set("Authorization", "Bearer "+exported(command, "CLOUDPILOT_TOKEN"))
	request.Header.Set("Content-Type", "multipart/form-data; boundary=b")
	return v.Do(request)
}

func exported(command, name string) string {
	_, rest, _ := strings.Cut(command, "\nexport "+name+"=")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.Trim(value, "'")
}

func fields(pairs ...string) url.Values {
	form := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		form.Add(pair[0], pair[1])
	}
	return form
}

func naValues(yaml string) string { return "export CLOUDPILOT_NA_HELM_VALUES='\n" + yaml + "\n'\n" }

// screen is where a request ended.
type screen struct {
	visitor
	status        int
	header        http.Header
	address, body string
}

// The templates write regular HTML, and escape every < > and " of a value, so patterns can read it.
var (
	anyTag     = regexp.MustCompile(`<[^>]*>`)
	attribute  = regexp.MustCompile(`\s([\w-]+)(?:="([^"]*)")?`)
	anyForm    = regexp.MustCompile(`(?s)(<form[^>]*>)(.*?)</form>`)
	anyControl = regexp.MustCompile(`(?s)(<input[^>]*>)|(<textarea[^>]*>)\n?(.*?)</textarea>|(<select[^>]*>)(.*?)</select>`)
	anyOption  = regexp.MustCompile(`<option[^>]*>`)
	anyRow     = regexp.MustCompile(`(?s)<tr[ >].*?</tr>`)
)

func attributesOf(tag string) url.Values {
	found := url.Values{}
	for _, match := range attribute.FindAllStringSubmatch(tag, -1) {
		found.Set(match[1], html.UnescapeString(match[2]))
	}
	return found
}

func textOf(markup string) string {
	return strings.Join(strings.Fields(html.UnescapeString(anyTag.ReplaceAllString(markup, " "))), " ")
}

func (s screen) text() string { return textOf(s.body) }

func (s screen) expect(status int, words ...string) screen {
	s.t.Helper()
	require.Equal(s.t, status, s.status, s.text())
	for _, word := range words {
		require.Contains(s.t, s.text(), word)
	}
	return s
}

// copyable returns what a Copy button would copy.
func (s screen) copyable(id string) string {
	s.t.Helper()
	match := regexp.MustCompile(`(?s)<pre[^>]* id="` + id + `".*?</pre>`).FindString(s.body)
	require.NotEmpty(s.t, match, s.text())
	return html.UnescapeString(anyTag.ReplaceAllString(match, ""))
}

// attribute returns one of the first tag that holds a text.
func (s screen) attribute(holding, name string) string {
	s.t.Helper()
	tag := regexp.MustCompile(`<[^>]*` + regexp.QuoteMeta(holding) + `[^>]*>`).FindString(s.body)
	require.NotEmpty(s.t, tag, s.text())
	return attributesOf(tag).Get(name)
}

// row returns the text of the first table row that starts with these words.
func (s screen) row(start string) string {
	s.t.Helper()
	for _, row := range anyRow.FindAllString(s.body, -1) {
		if text := textOf(row); strings.HasPrefix(text, start+" ") {
			return text
		}
	}
	require.Fail(s.t, "no row starts with "+start, s.text())
	return ""
}

// form returns the first posted form whose action ends so, with the fields that a browser would send.
func (s screen) form(ending string) (action string, form url.Values) {
	s.t.Helper()
	for _, match := range anyForm.FindAllStringSubmatch(s.body, -1) {
		if own := attributesOf(match[1]); own.Get("method") == "post" && strings.HasSuffix(own.Get("action"), ending) {
			return own.Get("action"), controlsOf(match[2])
		}
	}
	require.Fail(s.t, "no form posts to "+ending, s.text())
	return "", nil
}

func controlsOf(markup string) url.Values {
	form := url.Values{}
	for _, match := range anyControl.FindAllStringSubmatch(markup, -1) {
		own := attributesOf(match[1] + match[2] + match[4])
		value := own.Get("value") + html.UnescapeString(match[3])
		for i, tag := range anyOption.FindAllString(match[5], -1) {
			if option := attributesOf(tag); i == 0 || option.Has("selected") {
				value = option.Get("value")
			}
		}
		if own.Get("type") != "checkbox" {
			form.Add(own.Get("name"), strings.ReplaceAll(value, "\r\n", "\n"))
		} else if own.Has("checked") {
			form.Add(own.Get("name"), "on")
		}
	}
	return form
}

// submit sends a form with some fields edited, and with CRLF for every newline.
func (s screen) submit(ending string, edits ...string) screen {
	s.t.Helper()
	action, form := s.form(ending)
	maps.Copy(form, fields(edits...))
	for name := range form {
		form.Set(name, strings.ReplaceAll(form.Get(name), "\n", "\r\n"))
	}
	return s.post(action, form)
}

func (s screen) save(edits ...string) screen { s.t.Helper(); return s.submit("/settings", edits...) }

// typed returns a field of the Settings form, or of the page that keeps it.
func (s screen) typed(name string) string {
	s.t.Helper()
	_, form := s.form("/settings")
	return form.Get(name)
}
