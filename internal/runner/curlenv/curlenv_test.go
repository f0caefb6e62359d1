package curlenv

import (
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
)

// environment reads NAME=value pairs that are set apart by semicolons.
func environment(pairs string) func(string) string {
	variables := map[string]string{}
	for pair := range strings.SplitSeq(pairs, ";") {
		name, value, _ := strings.Cut(pair, "=")
		variables[name] = value
	}
	return func(name string) string { return variables[name] }
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func get(t *testing.T, settings Settings, address string) (string, error) {
	t.Helper()
	client, err := settings.Client(address, time.Minute)
	if err != nil {
		return "", err
	}
	defer client.CloseIdleConnections()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	require.NoError(t, err)
	reply, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	return string(body), err
}

func answering(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, name+r.Header.Get("Proxy-Authorization"))
	}
}

func TestRequestGoesWhereCurlsGoes(t *testing.T) {
	t.Parallel()
	serve := func(name string) string {
		server := httptest.NewServer(answering(name))
		t.Cleanup(server.Close)
		return server.Listener.Addr().String()
	}
	origin, proxies := "http://"+serve("origin"), strings.NewReplacer("FIRST", serve("first"), "SECOND", serve("second"))
	for name, c := range map[string]struct{ variables, curlrc, want string }{
		"NoProxy":                 {"", "", "origin"},
		"BundleIsNotOpened":       {"CURL_CA_BUNDLE=/no/such/file", "", "origin"},
		"LoopbackIsNoException":   {"http_proxy=http://FIRST", "", "first"},
		"CapitalsAreIgnored":      {"HTTP_PROXY=FIRST", "", "origin"},
		"OtherScheme":             {"https_proxy=FIRST", "", "origin"},
		"AllProxy":                {"ALL_PROXY=FIRST", "", "first"},
		"SchemeBeatsAll":          {"all_proxy=FIRST;http_proxy=SECOND", "", "second"},
		"Login":                   {"http_proxy=http://a:b@FIRST", "", "firstBasic YTpi"},
		"Exempt":                  {"http_proxy=FIRST;NO_PROXY=example.com, 127.0.0.1", "", "origin"},
		"AllExempt":               {"http_proxy=FIRST;no_proxy=*", "", "origin"},
		"StarInAListIsNoWildcard": {"http_proxy=FIRST;no_proxy=example.com,*", "", "first"},
		"AddressIsNoDomain":       {"http_proxy=FIRST;no_proxy=0.1", "", "first"},
		"CurlrcWins":              {"http_proxy=FIRST", "proxy = SECOND", "second"},
		"CurlrcTurnsItOff":        {"http_proxy=FIRST", `proxy = ""`, "origin"},
		"CurlrcExempts":           {"http_proxy=FIRST", `--noproxy "*"`, "origin"},
		"CurlrcUndoesAnExemption": {"http_proxy=FIRST;no_proxy=*", `noproxy = ""`, "first"},
		"VariableExemptsFromIt":   {"no_proxy=127.0.0.1", "-x FIRST", "origin"},
		"CurlrcLogin":             {"", "proxy: FIRST\r\n-U \"a:b\"\r\n", "firstBasic YTpi"},
		"CurlrcLastLineWins":      {"", "proxy=FIRST\n  --proxy SECOND\n# proxy=FIRST\n", "second"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := filepath.Dir(write(t, filepath.Join(t.TempDir(), ".curlrc"), proxies.Replace(c.curlrc)))
			variables := strings.TrimSuffix("HOME="+home+";"+proxies.Replace(c.variables), ";")
			curl := exec.CommandContext(t.Context(), testtool.Path(t, "curl"), "--silent", origin)
			curl.Env = strings.Split(variables, ";")
			byCurl, err := curl.Output()
			require.NoError(t, err)
			require.Equal(t, c.want, string(byCurl), "by curl")

			got, err := get(t, Load(environment(variables)), origin)
			require.NoError(t, err)
			require.Equal(t, c.want, got)
		})
	}
}

// Nothing is sent here.
func TestProxyOfAnHTTPSAddress(t *testing.T) {
	t.Parallel()
	const set, proxy = "https_proxy=proxy.test:3128;", "http://proxy.test:3128"
	for name, c := range map[string]struct{ host, variables, want string }{
		"Capitals":      {"a.test", "HTTPS_PROXY=proxy.test:3128", proxy},
		"LowerCaseWins": {"a.test", set + "HTTPS_PROXY=other.test", proxy},
		"OtherScheme":   {"a.test", "http_proxy=proxy.test", ""},
		"DefaultPort":   {"a.test", "https_proxy=proxy.test", "http://proxy.test:1080"},
		"Socks":         {"a.test", "all_proxy=socks5h://proxy.test", "socks5h://proxy.test:1080"},
		"Domain":        {"A.corp.test.:8443", set + "no_proxy=CORP.test", ""},
		"LeadingDot":    {"corp.test", set + "no_proxy=.corp.test", ""},
		"SimilarName":   {"notcorp.test", set + "no_proxy=corp.test", proxy},
		"Network":       {"192.0.2.7", set + "no_proxy=192.0.2.0/24", ""},
		"OtherNetwork":  {"192.0.2.7", set + "no_proxy=198.51.100.0/24", proxy},
		"IPv6":          {"[2001:db8::1]", set + "no_proxy=2001:db8::1", ""},
	} {
		got, err := FromVariables(environment(c.variables)).Proxy(&url.URL{Scheme: "https", Host: c.host})
		require.NoError(t, err, name)
		if c.want == "" {
			require.Nil(t, got, name)
		} else {
			require.Equal(t, c.want, got.String(), name)
		}
	}
	_, err := FromVariables(environment("https_proxy=a:hunter2%@proxy.test")).Proxy(&url.URL{Scheme: "https", Host: "a.test"})
	require.EqualError(t, err, "the proxy's address is not valid", "it quotes no password")
}

func TestOnlyTheFirstCurlrcIsRead(t *testing.T) {
	t.Parallel()
	home, own := t.TempDir(), t.TempDir()
	getenv := environment("HOME=" + home + ";CURL_HOME=" + own)
	require.Empty(t, Load(getenv).options)
	write(t, filepath.Join(home, ".curlrc"), "silent\nproxy = a\n")
	require.Equal(t, map[string]string{"proxy": "a"}, Load(getenv).options)
	write(t, filepath.Join(own, ".curlrc"), `cacert = "/my \"own\" ca.pem" # Ours.`)
	require.Equal(t, map[string]string{"cacert": `/my "own" ca.pem`}, Load(getenv).options)
	require.Empty(t, FromVariables(getenv).options)
}

func TestPrivateAuthorityIsTrustedOnlyFromABundle(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(answering("origin"))
	t.Cleanup(server.Close)
	folder := t.TempDir()
	bundle := write(t, filepath.Join(folder, "ca.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	write(t, filepath.Join(folder, ".curlrc"), `cacert = "`+bundle+`"`)
	missing := filepath.Join(folder, "missing.pem")
	for name, c := range map[string]struct{ variables, refusal string }{
		"NoBundle":        {"", "certificate"},
		"SSLCertFile":     {"SSL_CERT_FILE=" + bundle, ""},
		"CurlsOwnWins":    {"CURL_CA_BUNDLE=" + bundle + ";SSL_CERT_FILE=" + missing, ""},
		"CurlrcBeatsBoth": {"HOME=" + folder + ";CURL_CA_BUNDLE=" + missing, ""},
		"MissingBundle":   {"CURL_CA_BUNDLE=" + missing, "missing.pem"},
	} {
		got, err := get(t, Load(environment(c.variables)), server.URL)
		if c.refusal != "" {
			require.ErrorContains(t, err, c.refusal, name)
			continue
		}
		require.NoError(t, err, name)
		require.Equal(t, "origin", got, name)
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.RedirectHandler("/sign-in", http.StatusFound))
	t.Cleanup(server.Close)
	got, err := get(t, FromVariables(environment("")), server.URL)
	require.NoError(t, err)
	require.Contains(t, got, `href="/sign-in"`)
}
